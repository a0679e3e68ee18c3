// The nodes that only graphs have: children, events, allocations and conditions. Also the functions
// that take the parameters of any node.
#include "sim/runtime/graph_launch.hpp"
#include "sim/runtime/graph_steps.hpp"

using namespace sim;

namespace {

StepMaker empty_step() {
  return [](Runtime&) { return Graph::Step{}; };
}

StepMaker child_step(cudaGraph_t child) {
  return [=](Runtime& runtime) -> Graph::Step {
    return {.special = cudaGraphNodeTypeGraph,
            .bodies = {std::make_shared<Graph>(graph_at(runtime, child).clone())}};
  };
}

StepMaker step_with(cudaGraphNodeType type, cudaEvent_t event) {
  return [=](Runtime& runtime) { return event_step(runtime, type, event); };
}

cudaError_t give_event(cudaGraphNode_t node, cudaGraphNodeType type, cudaEvent_t* event) {
  return api([&](Runtime& runtime) { give(event, node_at(runtime, node, type).step.event); });
}

template <class Parameters>
StepMaker allocation_step(Parameters* p) {
  return [=](Runtime& runtime) {
    require(p && p->poolProps.allocType == cudaMemAllocationTypePinned &&
                p->poolProps.location.type == cudaMemLocationTypeDevice &&
                p->poolProps.location.id == 0,
            cudaErrorInvalidValue, "poolProps must ask for pinned memory on device 0.");
    Graph::Step step = runtime.pools.graph_memory.allocating_step(runtime.device, p->bytesize);
    p->dptr = reinterpret_cast<void*>(step.allocation->address);
    return step;
  };
}

StepMaker free_step(cudaGraph_t graph, void* pointer) {
  return [=](Runtime& runtime) {
    return runtime.pools.graph_memory.freeing_step(graph_at(runtime, graph), address_of(pointer));
  };
}

#if CUDART_VERSION >= 12030
StepMaker conditional_step(cudaConditionalNodeParams* p) {
  return [=](Runtime& runtime) {
    std::shared_ptr<Condition> condition;
    for (const auto& [number, graph] : runtime.streams.graphs.objects) {
      for (const auto& each : graph->conditions) {
        if (each->address == p->handle && !each->form) condition = each;
      }
    }
    require(
        condition != nullptr, cudaErrorInvalidValue,
        "Each conditional node needs a handle of its own from cudaGraphConditionalHandleCreate.");
    const auto form = static_cast<Condition::Form>(p->type);
    const unsigned most = form == Condition::Form::Switch ? 1U << 16
                          : form == Condition::Form::If   ? 2
                                                          : 1;
    require(
        form <= Condition::Form::Switch && p->size >= 1 && p->size <= most, cudaErrorInvalidValue,
        "size counts the bodies: 1 or 2 for an if node, 1 for a while, 1 or more for a switch.");
    condition->form = form;
    Graph::Step step{.special = cudaGraphNodeTypeConditional, .condition = condition};
    for (unsigned body = 0; body < p->size; ++body) {
      condition->shown_bodies.push_back(
          runtime.streams.graphs.add(step.bodies.emplace_back(std::make_shared<Graph>())));
    }
    p->phGraph_out = condition->shown_bodies.data();
    return step;
  };
}
#endif

#if CUDART_VERSION >= 12020
/// The second version of each structure starts as the first.
template <class Parameters>
StepMaker step_as(const void* second_version) {
  return [=](Runtime& runtime) {
    const auto parameters = read_as<Parameters>(second_version);
    return step_for(&parameters)(runtime);
  };
}

/// Without a graph, it is for a node that exists, and some kinds of those cannot be changed.
StepMaker any_step(cudaGraphNodeParams* p, cudaGraph_t graph = nullptr) {
  return [=](Runtime& runtime) {
    require(p != nullptr);
    const auto only_when_added = [&](const StepMaker& make) {
      require(graph != nullptr, cudaErrorInvalidValue, "A node of this type cannot be changed.");
      return make(runtime);
    };
    switch (p->type) {
      case cudaGraphNodeTypeKernel:
        return step_as<cudaKernelNodeParams>(&p->kernel)(runtime);
      case cudaGraphNodeTypeMemset:
        return step_as<cudaMemsetParams>(&p->memset)(runtime);
      case cudaGraphNodeTypeHost:
        return step_as<cudaHostNodeParams>(&p->host)(runtime);
      case cudaGraphNodeTypeMemcpy:
        return step_for(&p->memcpy.copyParams)(runtime);
      case cudaGraphNodeTypeGraph:
#if CUDART_VERSION >= 12090
        if (p->graph.ownership != cudaGraphChildGraphOwnershipClone)
          unsupported("moving a child graph into its parent");
#endif
        return child_step(p->graph.graph)(runtime);
      case cudaGraphNodeTypeEmpty:
        return Graph::Step{};
      case cudaGraphNodeTypeWaitEvent:
        return event_step(runtime, p->type, p->eventWait.event);
      case cudaGraphNodeTypeEventRecord:
        return event_step(runtime, p->type, p->eventRecord.event);
      case cudaGraphNodeTypeMemAlloc:
        return only_when_added(allocation_step(&p->alloc));
      case cudaGraphNodeTypeMemFree:
        return only_when_added(free_step(graph, p->free.dptr));
#if CUDART_VERSION >= 12030
      case cudaGraphNodeTypeConditional:
        return only_when_added(conditional_step(&p->conditional));
#endif
      default:
        unsupported("graph nodes for external semaphores");
    }
  };
}
#endif

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names.
#define DEFINE_EVENT_NODE(KIND, TYPE)                                                             \
  cudaError_t cudaGraphAdd##KIND##Node(cudaGraphNode_t* node, cudaGraph_t graph,                  \
                                       const cudaGraphNode_t* after, size_t count,                \
                                       cudaEvent_t event) {                                       \
    return add_node(node, graph, after, count, step_with(TYPE, event));                           \
  }                                                                                               \
  cudaError_t cudaGraph##KIND##NodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {           \
    return give_event(node, TYPE, event);                                                         \
  }                                                                                               \
  cudaError_t cudaGraph##KIND##NodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {            \
    return change_node(std::nullopt, node, step_with(TYPE, event));                               \
  }                                                                                               \
  cudaError_t cudaGraphExec##KIND##NodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node, \
                                                cudaEvent_t event) {                              \
    return change_node(executable, node, step_with(TYPE, event));                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

DEFINE_EVENT_NODE(EventRecord, cudaGraphNodeTypeEventRecord)
DEFINE_EVENT_NODE(EventWait, cudaGraphNodeTypeWaitEvent)

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* after, size_t count) {
  return add_node(node, graph, after, count, empty_step());
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* after, size_t count,
                                       cudaGraph_t child) {
  return add_node(node, graph, after, count, child_step(child));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaGraph_t child) {
  return change_node(executable, node, child_step(child));
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return api([&](Runtime& runtime) {
    const auto body = node_at(runtime, node, cudaGraphNodeTypeGraph).step.bodies.front();
    give(child, runtime.streams.graphs.add(body));
  });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, size_t count,
                                     cudaMemAllocNodeParams* p) {
  return add_node(node, graph, after, count, allocation_step(p));
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* p) {
  return api([&](Runtime& runtime) {
    const auto& allocation = node_at(runtime, node, cudaGraphNodeTypeMemAlloc).step.allocation;
    give(p, cudaMemAllocNodeParams{});
    p->poolProps.allocType = cudaMemAllocationTypePinned;
    p->poolProps.location.type = cudaMemLocationTypeDevice;
    p->bytesize = allocation->bytes;
    p->dptr = reinterpret_cast<void*>(allocation->address);
  });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                    const cudaGraphNode_t* after, size_t count, void* pointer) {
  return add_node(node, graph, after, count, free_step(graph, pointer));
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return api([&](Runtime& runtime) {
    const auto& allocation = node_at(runtime, node, cudaGraphNodeTypeMemFree).step.allocation;
    give(static_cast<void**>(pointer), reinterpret_cast<void*>(allocation->address));
  });
}

#if CUDART_VERSION >= 12030
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned default_value, unsigned flags) {
  return api([&](Runtime& runtime) {
    require(handle && flags <= cudaGraphCondAssignDefault);
    auto& conditions = graph_at(runtime, graph).conditions;
    conditions.push_back(std::make_shared<Condition>(
        runtime.device.memory, flags != 0 ? std::optional(default_value) : std::nullopt));
    *handle = conditions.back()->address;
  });
}
#endif

#if CUDART_VERSION >= 12020
cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             SIM_EDGE_DATA(const cudaGraphEdgeData* data) size_t count,
                             cudaGraphNodeParams* p) {
  cudaError_t error = add_node(node, graph, after, count, any_step(p, graph));
#if CUDART_VERSION >= 13000
  for (size_t edge = 0; data && edge < count && error == cudaSuccess; ++edge)
    error = set_edge_data(after[edge], *node, data[edge]);
#endif
  return error;
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* p) {
  return change_node(std::nullopt, node, any_step(p));
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* p) {
  return change_node(executable, node, any_step(p));
}
#endif

}  // extern "C"
