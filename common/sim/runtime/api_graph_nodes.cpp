// The nodes of graphs: adding them, asking about them, and changing them.
#include "ptx/text.hpp"
#include "sim/runtime/runtime.hpp"
#include "sim/runtime/transfers.hpp"

using namespace sim;

namespace {

using Node = Graph::Node;

struct LinearCopy {
  void* to;
  const void* from;
  size_t bytes;
  cudaMemcpyKind kind;
};

Node node_for(Runtime&, std::nullptr_t) { return {}; }

Node node_for(Runtime& runtime, const cudaKernelNodeParams* p) {
  require(p != nullptr);
  if (p->extra) unsupported("a kernel node with packed arguments");
  return {
      make_launch(runtime, p->func, p->gridDim, p->blockDim, p->kernelParams, p->sharedMemBytes)};
}

Node node_for(Runtime& runtime, const cudaHostNodeParams* p) {
  require(p && p->fn);
  runtime.has_callbacks = true;
  return {{.action = [host = *p] { host.fn(host.userData); }}};
}

Node node_for(Runtime& runtime, const cudaMemcpy3DParms* p) {
  return {make_copy(runtime, p, true)};
}

Node node_for(Runtime& runtime, LinearCopy p) {
  return {
      make_copy(runtime.device, {address_of(p.to)}, {address_of(p.from)}, {p.bytes}, p.kind, true)};
}

Node node_for(Runtime& runtime, const cudaMemsetParams* p) {
  require(p && std::has_single_bit(p->elementSize) && p->elementSize <= 4);
  return {make_fill(runtime.device, {address_of(p->dst), p->pitch}, p->value, p->elementSize,
                    {p->width * p->elementSize, p->height})};
}

Node node_for(Runtime& runtime, cudaGraph_t child) {
  return {.work = {}, .child = std::make_shared<Graph>(*runtime.streams.graphs.at(child))};
}

Node& node_at(Runtime& runtime, cudaGraphNode_t handle) {
  for (const auto& [number, graph] : runtime.streams.graphs.objects) {
    if (Node* node = graph->find(handle)) return *node;
  }
  throw ApiError{cudaErrorInvalidValue};
}

template <class Parameters>
cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t handle, const cudaGraphNode_t* after,
                     size_t count, Parameters parameters) {
  return api([&](Runtime& runtime) {
    require(node && (after || count == 0));
    Graph& graph = *runtime.streams.graphs.at(handle);
    Node added = node_for(runtime, parameters);
    for (size_t index = 0; index < count; ++index)
      added.after.push_back(graph.index_of(after[index]));
    *node = graph.nodes[graph.add(std::move(added))].handle;
  });
}

/// Changes the node in its graph or, given one, in an executable graph that was made from that.
template <class Parameters>
cudaError_t change_node(std::optional<cudaGraphExec_t> executable, cudaGraphNode_t handle,
                        Parameters parameters) {
  return api([&](Runtime& runtime) {
    // The handle dies with its own graph, even though the executable one lives on.
    Node* node = &node_at(runtime, handle);
    if (executable) node = runtime.executable_graphs.at(*executable).find(handle);
    Node changed = node_for(runtime, parameters);
    require(node && node->type() == changed.type());
    node->work = std::move(changed.work);
    node->child = changed.child;
  });
}

}  // namespace

extern "C" {

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* after, size_t count) {
  return add_node(node, graph, after, count, nullptr);
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* p) {
  return add_node(node, graph, after, count, p);
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* p) {
  return change_node(std::nullopt, node, p);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* p) {
  return change_node(executable, node, p);
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                 const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* p) {
  return add_node(node, graph, after, count, p);
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* p) {
  return change_node(std::nullopt, node, p);
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* p) {
  return change_node(executable, node, p);
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* p) {
  return add_node(node, graph, after, count, p);
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* p) {
  return change_node(std::nullopt, node, p);
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* p) {
  return change_node(executable, node, p);
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, size_t count, void* to,
                                     const void* from, size_t bytes, cudaMemcpyKind kind) {
  return add_node(node, graph, after, count, LinearCopy{to, from, bytes, kind});
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from,
                                           size_t bytes, cudaMemcpyKind kind) {
  return change_node(std::nullopt, node, LinearCopy{to, from, bytes, kind});
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node,
                                               void* to, const void* from, size_t bytes,
                                               cudaMemcpyKind kind) {
  return change_node(executable, node, LinearCopy{to, from, bytes, kind});
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* p) {
  return add_node(node, graph, after, count, p);
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* p) {
  return change_node(std::nullopt, node, p);
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* p) {
  return change_node(executable, node, p);
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* after, size_t count,
                                       cudaGraph_t child) {
  return add_node(node, graph, after, count, child);
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaGraph_t child) {
  return change_node(executable, node, child);
}

#if CUDART_VERSION >= 12020
cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
#if CUDART_VERSION >= 13000
                             const cudaGraphEdgeData* edge_data,
#endif
                             size_t count, cudaGraphNodeParams* p) {
#if CUDART_VERSION >= 13000
  if (edge_data) return refuse("data on the edges of graphs");
#endif
  if (!p) return last_error() = cudaErrorInvalidValue;
  // The second version of each structure starts as the first.
  const auto add_as = [&]<class Parameters>(Parameters parameters, const auto& second_version) {
    parameters = read_as<Parameters>(&second_version);
    return add_node(node, graph, after, count, &parameters);
  };
  switch (p->type) {
    case cudaGraphNodeTypeKernel:
      return add_as(cudaKernelNodeParams{}, p->kernel);
    case cudaGraphNodeTypeMemset:
      return add_as(cudaMemsetParams{}, p->memset);
    case cudaGraphNodeTypeHost:
      return add_as(cudaHostNodeParams{}, p->host);
    case cudaGraphNodeTypeMemcpy:
      return add_node(node, graph, after, count, &p->memcpy.copyParams);
    case cudaGraphNodeTypeGraph:
      return add_node(node, graph, after, count, p->graph.graph);
    case cudaGraphNodeTypeEmpty:
      return add_node(node, graph, after, count, nullptr);
    default:
      return refuse("graph nodes for events, allocations or conditions");
  }
}
#endif

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api([&](Runtime& runtime) { give(type, node_at(runtime, node).type()); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t handle, cudaKernelNodeParams* p) {
  return api([&](Runtime& runtime) {
    Node& node = node_at(runtime, handle);
    Launch& launch = node.work.launch;
    require(launch.kernel != nullptr);
    node.shown_arguments.clear();
    for (const Extent& parameter : launch.kernel->parameters)
      node.shown_arguments.push_back(launch.parameters.data() + parameter.offset);
    const auto shown = [](Dim3 size) { return dim3(size.x, size.y, size.z); };
    give(p, cudaKernelNodeParams{const_cast<void*>(node.work.function), shown(launch.grid),
                                 shown(launch.block),
                                 static_cast<unsigned>(launch.dynamic_shared_bytes),
                                 node.shown_arguments.data(), nullptr});
  });
}

}  // extern "C"
