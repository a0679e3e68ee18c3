// The nodes of graphs that do what a stream could: kernels, copies, fills and host functions.
#include "ptx/text.hpp"
#include "sim/runtime/graph_steps.hpp"
#include "sim/runtime/transfers.hpp"

using namespace sim;

Graph& sim::graph_with(Runtime& runtime, cudaGraphNode_t node) {
  for (const auto& [number, graph] : runtime.streams.graphs.objects) {
    if (graph->find(node)) return *graph;
  }
  reject(cudaErrorInvalidValue, "The node does not exist. Its handle ends with its graph.");
}

Graph::Node& sim::node_at(Runtime& runtime, cudaGraphNode_t handle) {
  return *graph_with(runtime, handle).find(handle);
}

Graph::Node& sim::node_at(Runtime& runtime, cudaGraphNode_t handle, cudaGraphNodeType type) {
  Graph::Node& node = node_at(runtime, handle);
  require(node.step.type() == type, cudaErrorInvalidValue, "The node is of another type.");
  return node;
}

Graph::Node& sim::node_in(Runtime& runtime, cudaGraphExec_t executable, cudaGraphNode_t handle) {
  // The handle dies with its own graph, even though the executable one lives on.
  node_at(runtime, handle);
  Graph& graph = runtime.executable_graphs.at(executable);
  Graph::Node* found = graph.find(handle);
  if (found) return *found;
  graph.for_each_node([&](Graph::Node& node) { found = node.handle == handle ? &node : found; });
  require(found != nullptr, cudaErrorInvalidValue,
          "The executable graph was not instantiated from a graph with this node.");
  return *found;
}

cudaError_t sim::add_node(cudaGraphNode_t* node, cudaGraph_t handle, const cudaGraphNode_t* after,
                          std::size_t count, const StepMaker& make) {
  return api([&](Runtime& runtime) {
    require(node != nullptr);
    Graph& graph = graph_at(runtime, handle);
    const std::vector<u32> earlier = graph.indices_of(after, count);
    const u32 index = graph.add({make(runtime), earlier});
    *node = graph.nodes[index].handle;
  });
}

cudaError_t sim::change_node(std::optional<cudaGraphExec_t> executable, cudaGraphNode_t handle,
                             const StepMaker& make) {
  return api([&](Runtime& runtime) {
    Graph::Node& node =
        executable ? node_in(runtime, *executable, handle) : node_at(runtime, handle);
    Graph::Step changed = make(runtime);
    require(node.step.type() == changed.type(), cudaErrorInvalidValue,
            "The node is of another type.");
    // These two are attributes of a kernel's node, and not among its parameters.
    changed.work.launch.cooperative = node.step.work.launch.cooperative;
    changed.work.launch.requested_cluster = node.step.work.launch.requested_cluster;
    node.step = std::move(changed);
  });
}

StepMaker sim::step_for(const cudaKernelNodeParams* p) {
  return [=](Runtime& runtime) -> Graph::Step {
    require(p != nullptr);
    if (p->extra) unsupported("a kernel node with packed arguments");
    return {
        make_launch(runtime, p->func, p->gridDim, p->blockDim, p->kernelParams, p->sharedMemBytes)};
  };
}

StepMaker sim::step_for(const cudaHostNodeParams* p) {
  return [=](Runtime& runtime) -> Graph::Step {
    require(p && p->fn);
    runtime.has_callbacks = true;
    return {.work = {.action =
                         [host = *p, &runtime] {
                           runtime.device.flush_printed();
                           host.fn(host.userData);
                         }},
            .parameters = *p};
  };
}

StepMaker sim::step_for(const cudaMemcpy3DParms* p) {
  return [=](Runtime& runtime) -> Graph::Step {
    runtime.pools.graph_memory.restore_all();
    return {.work = make_copy(runtime, p, true), .parameters = *p};
  };
}

StepMaker sim::step_for(const cudaMemsetParams* p) {
  return [=](Runtime& runtime) -> Graph::Step {
    require(p && std::has_single_bit(p->elementSize) && p->elementSize <= 4, cudaErrorInvalidValue,
            "The size of an element must be 1, 2 or 4.");
    runtime.pools.graph_memory.restore_all();
    return {.work = make_fill(runtime.device, {address_of(p->dst), p->pitch}, p->value,
                              p->elementSize, {p->width * p->elementSize, p->height}),
            .parameters = *p};
  };
}

namespace {

StepMaker linear_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return [=](Runtime& runtime) {
    cudaMemcpy3DParms p{};
    p.srcPtr = {const_cast<void*>(from), bytes, bytes, 1};
    p.dstPtr = {to, bytes, bytes, 1};
    p.extent = {bytes, 1, 1};
    p.kind = kind;
    return step_for(&p)(runtime);
  };
}

StepMaker symbol_copy(bool to_symbol, const void* symbol, const void* other, size_t bytes,
                      size_t offset, cudaMemcpyKind kind) {
  return [=](Runtime& runtime) {
    const Region& region = runtime.registry.variable(symbol);
    require(region.contains(region.base + offset, bytes), cudaErrorInvalidValue,
            "The variable has ", region.size, " bytes.");
    void* const variable = reinterpret_cast<void*>(region.base + offset);
    return to_symbol ? linear_copy(variable, other, bytes, kind)(runtime)
                     : linear_copy(const_cast<void*>(other), variable, bytes, kind)(runtime);
  };
}

template <class Parameters>
cudaError_t give_parameters(cudaGraphNode_t node, cudaGraphNodeType type, Parameters* p) {
  return api([&](Runtime& runtime) {
    const auto* kept = std::any_cast<Parameters>(&node_at(runtime, node, type).step.parameters);
    if (!kept) unsupported("reading the parameters of a captured copy, fill or host function");
    give(p, *kept);
  });
}

}  // namespace

// Each kind of node can be added, changed, and changed in an executable graph.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names and of declarations.
#define DEFINE_NODE(KIND, FORM, MAKER, ...)                                                 \
  cudaError_t cudaGraphAdd##KIND##Node##FORM(cudaGraphNode_t* node, cudaGraph_t graph,      \
                                             const cudaGraphNode_t* after, size_t count,    \
                                             __VA_ARGS__) {                                 \
    return add_node(node, graph, after, count, MAKER);                                      \
  }                                                                                         \
  cudaError_t cudaGraph##KIND##NodeSetParams##FORM(cudaGraphNode_t node, __VA_ARGS__) {     \
    return change_node(std::nullopt, node, MAKER);                                          \
  }                                                                                         \
  cudaError_t cudaGraphExec##KIND##NodeSetParams##FORM(cudaGraphExec_t executable,          \
                                                       cudaGraphNode_t node, __VA_ARGS__) { \
    return change_node(executable, node, MAKER);                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

DEFINE_NODE(Kernel, , step_for(p), const cudaKernelNodeParams* p)
DEFINE_NODE(Host, , step_for(p), const cudaHostNodeParams* p)
DEFINE_NODE(Memset, , step_for(p), const cudaMemsetParams* p)
DEFINE_NODE(Memcpy, , step_for(p), const cudaMemcpy3DParms* p)
DEFINE_NODE(Memcpy, 1D, linear_copy(to, from, bytes, kind), void* to, const void* from,
            size_t bytes, cudaMemcpyKind kind)
DEFINE_NODE(Memcpy, ToSymbol, symbol_copy(true, symbol, from, bytes, offset, kind),
            const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind)
DEFINE_NODE(Memcpy, FromSymbol, symbol_copy(false, symbol, to, bytes, offset, kind), void* to,
            const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind)

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* p) {
  return give_parameters(node, cudaGraphNodeTypeHost, p);
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* p) {
  return give_parameters(node, cudaGraphNodeTypeMemcpy, p);
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* p) {
  return give_parameters(node, cudaGraphNodeTypeMemset, p);
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t handle, cudaKernelNodeParams* p) {
  return api([&](Runtime& runtime) {
    Graph::Node& node = node_at(runtime, handle, cudaGraphNodeTypeKernel);
    Launch& launch = node.step.work.launch;
    if (!launch.kernel) unsupported("reading the parameters of a library's kernel");
    node.shown_arguments.clear();
    for (const Extent& parameter : launch.kernel->parameters)
      node.shown_arguments.push_back(launch.parameters.data() + parameter.offset);
    const auto shown = [](Dim3 size) { return dim3(size.x, size.y, size.z); };
    give(p, cudaKernelNodeParams{const_cast<void*>(node.step.work.function), shown(launch.grid),
                                 shown(launch.block),
                                 static_cast<unsigned>(launch.dynamic_shared_bytes),
                                 node.shown_arguments.data(), nullptr});
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api([&](Runtime& runtime) { give(type, node_at(runtime, node).step.type()); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t handle,
                                    unsigned is_enabled) {
  return api([&](Runtime& runtime) {
    Graph::Node& node = node_in(runtime, executable, handle);
    require(node.step.type() <= cudaGraphNodeTypeMemset, cudaErrorInvalidValue,
            "Only kernels, copies and fills can be disabled.");
    node.is_enabled = is_enabled != 0;
  });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned* is_enabled) {
  return api(
      [&](Runtime& runtime) { give(is_enabled, node_in(runtime, executable, node).is_enabled); });
}

}  // extern "C"
