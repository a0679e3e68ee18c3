// Whole graphs: making and printing them, and making, updating and launching executable ones.
#include <algorithm>
#include <cstdio>
#include <set>

#include "sim/runtime/graph_launch.hpp"
#include "sim/runtime/graph_steps.hpp"

using namespace sim;

namespace {

cudaGraphExecUpdateResult compare(const Graph& old, const Graph& newer) {
  if (!std::ranges::equal(old.nodes, newer.nodes, {}, &Graph::Node::after, &Graph::Node::after))
    return cudaGraphExecUpdateErrorTopologyChanged;
  for (std::size_t index = 0; index < old.nodes.size(); ++index) {
    const Graph::Step &was = old.nodes[index].step, &is = newer.nodes[index].step;
    if (was.type() != is.type()) return cudaGraphExecUpdateErrorNodeTypeChanged;
    if (was.allocation != is.allocation) return cudaGraphExecUpdateErrorNotSupported;
    if (was.bodies.size() != is.bodies.size()) return cudaGraphExecUpdateErrorTopologyChanged;
    for (std::size_t body = 0; body < was.bodies.size(); ++body) {
      const cudaGraphExecUpdateResult inner = compare(*was.bodies[body], *is.bodies[body]);
      if (inner != cudaGraphExecUpdateSuccess) return inner;
    }
  }
  return cudaGraphExecUpdateSuccess;
}

void require_executable(Graph& graph) {
  require(graph.order().size() == graph.nodes.size(), cudaErrorInvalidValue,
          "The graph's dependencies form a cycle.");
  for (const Graph::Node& node : graph.nodes) {
    for (const auto& body : node.step.bodies) {
      require_executable(*body);
      require(
          !node.step.condition || !body->has({cudaGraphNodeTypeHost, cudaGraphNodeTypeWaitEvent,
                                              cudaGraphNodeTypeEventRecord,
                                              cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree}),
          cudaErrorNotSupported,
          "The body of a conditional node cannot have host functions, events or allocations.");
    }
  }
}

std::string label_of(const Graph::Step& step) {
  if (step.work.launch.kernel) return step.work.launch.kernel->name;
  if (step.work.library_call) return step.work.library_call->name;
  if (step.work.copy) return text("copy of ", step.work.copy->bytes, " bytes");
  if (step.work.is_fill) return "fill";
  if (step.condition)
    return std::array{"if", "while",
                      "switch"}[u8(step.condition->form.value_or(Condition::Form::If))];
  if (step.allocation) return step.type() == cudaGraphNodeTypeMemAlloc ? "allocate" : "free";
  if (step.event)
    return step.type() == cudaGraphNodeTypeWaitEvent ? "wait for event" : "record event";
  return !step.bodies.empty() ? "child graph" : step.work.action ? "host function" : "empty";
}

/// In Graphviz's language. Dashed lines lead into the bodies of a node.
std::string dot_lines_of(const Graph& graph) {
  const auto name = [](const Graph::Node& node) { return text("node", address_of(node.handle)); };
  std::string lines;
  for (const Graph::Node& node : graph.nodes) {
    lines += text("  ", name(node), " [label=\"", label_of(node.step), "\"];\n");
    for (const u32 earlier : node.after)
      lines += text("  ", name(graph.nodes[earlier]), " -> ", name(node), ";\n");
    for (const auto& body : node.step.bodies) {
      lines += dot_lines_of(*body);
      for (const Graph::Node& inner : body->nodes) {
        if (inner.after.empty())
          lines += text("  ", name(node), " -> ", name(inner), " [style=dashed];\n");
      }
    }
  }
  return lines;
}

}  // namespace

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned) {
  return api([&](Runtime& runtime) {
    give(graph, runtime.streams.graphs.add(std::make_shared<Graph>()));
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api([&](Runtime& runtime) {
    const auto copy = std::make_shared<Graph>(graph_at(runtime, graph).clone());
    give(clone, runtime.streams.graphs.add(copy));
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&](Runtime& runtime) {
    std::set<std::shared_ptr<Graph>> bodies;
    graph_at(runtime, graph).for_each_node([&](const Graph::Node& node) {
      bodies.insert(node.step.bodies.begin(), node.step.bodies.end());
    });
    runtime.streams.graphs.remove(graph);
    if (bodies.empty()) return;
    std::erase_if(runtime.streams.graphs.objects,
                  [&](const auto& entry) { return bodies.contains(entry.second); });
  });
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned) {
  return api([&](Runtime& runtime) {
    require(path != nullptr);
    const std::string dot = text("digraph {\n", dot_lines_of(graph_at(runtime, graph)), "}\n");
    std::FILE* const file = std::fopen(path, "w");
    const bool is_written = file && std::fputs(dot.c_str(), file) >= 0;
    require(file && std::fclose(file) == 0 && is_written, cudaErrorOperatingSystem, "The file ",
            path, " cannot be written.");
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t handle,
                                          unsigned long long flags) {
  return api([&](Runtime& runtime) {
    runtime.streams.forbid_unsafe_call();
    Graph& original = graph_at(runtime, handle);
    Graph graph = original.snapshot();
    require_executable(graph);
    require(!graph.is_unique() || original.instances.expired(), cudaErrorNotSupported,
            "A graph that allocates, frees or has a condition can have only one executable graph "
            "at a time.");
    original.instances = graph.instance = std::make_shared<bool>();
    graph.flags = flags;
    give(executable, runtime.executable_graphs.add(std::move(graph)));
  });
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return api(
      [&](Runtime& runtime) { give(flags, runtime.executable_graphs.at(executable).flags); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* p) {
  if (!p) return last_error() = cudaErrorInvalidValue;
  const cudaError_t error = cudaGraphInstantiateWithFlags(executable, graph, p->flags);
  p->errNode_out = nullptr;
  p->result_out = error == cudaSuccess ? cudaGraphInstantiateSuccess : cudaGraphInstantiateError;
  return error;
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return api([&](Runtime& runtime) {
    Graph& old = runtime.executable_graphs.at(executable);
    Graph newer = graph_at(runtime, graph).snapshot();
    give(info, cudaGraphExecUpdateResultInfo{compare(old, newer), nullptr, nullptr});
    require(info->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
    for (size_t index = 0; index < old.nodes.size(); ++index)
      old.nodes[index].step = std::move(newer.nodes[index].step);
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t) {
  return api([&](Runtime& runtime) { runtime.executable_graphs.at(executable); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&](Runtime& runtime) {
    launch_graph(runtime, runtime.streams.at(stream), runtime.executable_graphs.at(executable));
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&](Runtime& runtime) { runtime.executable_graphs.remove(executable); });
}

}  // extern "C"
