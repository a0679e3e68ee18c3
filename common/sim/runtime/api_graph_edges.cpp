// The shape of a graph: listing its nodes and edges, and changing them.
#include <algorithm>

#include "sim/runtime/graph_steps.hpp"

using namespace sim;

namespace {

using NodeList = std::vector<cudaGraphNode_t>;

/// With no array, only the number is wanted.
void give_list(const NodeList& list, cudaGraphNode_t* into, size_t* count) {
  require(count != nullptr);
  for (size_t index = 0; into && index < *count; ++index)
    into[index] = index < list.size() ? list[index] : nullptr;
  *count = into ? std::min(*count, list.size()) : list.size();
}

cudaError_t list_nodes(cudaGraph_t graph, bool only_roots, cudaGraphNode_t* nodes, size_t* count) {
  return api([&](Runtime& runtime) {
    NodeList list;
    for (const Graph::Node& node : graph_at(runtime, graph).nodes) {
      if (!only_roots || node.after.empty()) list.push_back(node.handle);
    }
    give_list(list, nodes, count);
  });
}

/// Those that start at `from` and end at `to`, where null is any node.
void list_edges(const Graph& graph, cudaGraphNode_t from, cudaGraphNode_t to, NodeList& starts,
                NodeList& ends) {
  for (const Graph::Node& node : graph.nodes) {
    for (const u32 earlier : node.after) {
      cudaGraphNode_t start = graph.nodes[earlier].handle;
      if ((from && start != from) || (to && node.handle != to)) continue;
      starts.push_back(start);
      ends.push_back(node.handle);
    }
  }
}

cudaError_t list_neighbours(cudaGraphNode_t node, bool later, cudaGraphNode_t* nodes,
                            size_t* count) {
  return api([&](Runtime& runtime) {
    NodeList starts, ends;
    list_edges(graph_with(runtime, node), later ? node : nullptr, later ? nullptr : node, starts,
               ends);
    give_list(later ? ends : starts, nodes, count);
  });
}

cudaError_t change_edges(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                         size_t count, bool adds) {
  return api([&](Runtime& runtime) {
    Graph& graph = graph_at(runtime, handle);
    require(count == 0 || (from && to));
    for (size_t edge = 0; edge < count; ++edge) {
      const u32 earlier = graph.index_of(from[edge]);
      std::vector<u32>& after = graph.nodes[graph.index_of(to[edge])].after;
      require(from[edge] != to[edge], cudaErrorInvalidValue, "A node cannot depend on itself.");
      require((std::ranges::count(after, earlier) == 0) == adds, cudaErrorInvalidValue,
              adds ? "The graph has this edge already." : "The graph has no such edge.");
      adds ? after.push_back(earlier) : void(std::erase(after, earlier));
    }
  });
}

/// Every edge is reported as an ordinary one.
cudaError_t with_edge_data(cudaError_t error, SIM_EDGE_DATA(cudaGraphEdgeData* data)
                                                  [[maybe_unused]] const size_t* count) {
#if CUDART_VERSION >= 13000
  if (error == cudaSuccess && data) std::fill_n(data, *count, cudaGraphEdgeData{});
#endif
  return error;
}

}  // namespace

#if CUDART_VERSION >= 13000
cudaError_t sim::set_edge_data(cudaGraphNode_t from, cudaGraphNode_t to,
                               const cudaGraphEdgeData& data) {
  return api([&](Runtime& runtime) {
    if (data.type != cudaGraphDependencyTypeProgrammatic) return;
    Graph::Node& node = node_at(runtime, to, cudaGraphNodeTypeKernel);
    node.step.work.launch.may_start_early = true;
    const auto primary = std::ranges::find(node.after, graph_with(runtime, to).index_of(from));
    std::iter_swap(node.after.begin(), primary);
  });
}
#endif

extern "C" {

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return list_nodes(graph, false, nodes, count);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return list_nodes(graph, true, nodes, count);
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              SIM_EDGE_DATA(cudaGraphEdgeData* data) size_t* count) {
  const cudaError_t error = api([&](Runtime& runtime) {
    NodeList starts, ends;
    list_edges(graph_at(runtime, graph), nullptr, nullptr, starts, ends);
    give_list(starts, from, count);
    give_list(ends, to, count);
  });
  return with_edge_data(error, SIM_EDGE_DATA(data) count);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                         SIM_EDGE_DATA(cudaGraphEdgeData* data) size_t* count) {
  return with_edge_data(list_neighbours(node, false, nodes, count), SIM_EDGE_DATA(data) count);
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                           SIM_EDGE_DATA(cudaGraphEdgeData* data) size_t* count) {
  return with_edge_data(list_neighbours(node, true, nodes, count), SIM_EDGE_DATA(data) count);
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to,
                                     SIM_EDGE_DATA(const cudaGraphEdgeData* data) size_t count) {
  cudaError_t error = change_edges(graph, from, to, count, true);
#if CUDART_VERSION >= 13000
  for (size_t edge = 0; data && edge < count && error == cudaSuccess; ++edge)
    error = set_edge_data(from[edge], to[edge], data[edge]);
#endif
  return error;
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to,
                                        SIM_EDGE_DATA(const cudaGraphEdgeData*) size_t count) {
  return change_edges(graph, from, to, count, false);
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return api([&](Runtime& runtime) {
    Graph& graph = graph_with(runtime, node);
    require(!graph.has({cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree}),
            cudaErrorNotSupported, "A graph that allocates or frees cannot lose nodes.");
    require(graph.open_captures == 0, cudaErrorIllegalState, "The graph is still being captured.");
    graph.remove(graph.index_of(node));
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original,
                                     cudaGraph_t clone) {
  return api([&](Runtime& runtime) {
    const auto& nodes = graph_at(runtime, clone).nodes;
    const auto found = std::ranges::find(nodes, original, &Graph::Node::original);
    require(original && found != nodes.end(), cudaErrorInvalidValue,
            "The graph is no clone of one with this node.");
    give(node, found->handle);
  });
}

}  // extern "C"
