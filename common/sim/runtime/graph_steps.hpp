// What the functions that add, change and read the nodes of graphs have in common. Each kind of
// node has a StepMaker, which turns the program's parameters into a step or throws ApiError.
#pragma once

#include "sim/runtime/runtime.hpp"

// CUDA 13 gave many functions a parameter for the data of edges.
#if CUDART_VERSION >= 13000
#define SIM_EDGE_DATA(parameter) parameter,
#else
#define SIM_EDGE_DATA(parameter)
#endif

namespace sim {

using StepMaker = std::function<Graph::Step(Runtime&)>;

inline Graph& graph_at(Runtime& runtime, cudaGraph_t handle) {
  return *runtime.streams.graphs.at(handle);
}
Graph& graph_with(Runtime& runtime, cudaGraphNode_t node);
Graph::Node& node_at(Runtime& runtime, cudaGraphNode_t handle);
Graph::Node& node_at(Runtime& runtime, cudaGraphNode_t handle, cudaGraphNodeType type);
/// The node of an executable graph that was made from this one.
Graph::Node& node_in(Runtime& runtime, cudaGraphExec_t executable, cudaGraphNode_t handle);

cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                     std::size_t count, const StepMaker& make);
#if CUDART_VERSION >= 13000
/// For an edge that exists. A programmatic one lets a kernel start before `from` has ended.
cudaError_t set_edge_data(cudaGraphNode_t from, cudaGraphNode_t to, const cudaGraphEdgeData& data);
#endif
/// Changes the node in its graph or, given one, in an executable graph that was made from that.
cudaError_t change_node(std::optional<cudaGraphExec_t> executable, cudaGraphNode_t node,
                        const StepMaker& make);

StepMaker step_for(const cudaKernelNodeParams* parameters);
StepMaker step_for(const cudaHostNodeParams* parameters);
StepMaker step_for(const cudaMemcpy3DParms* parameters);
StepMaker step_for(const cudaMemsetParams* parameters);

inline Graph::Step event_step(Runtime& runtime, cudaGraphNodeType type, cudaEvent_t event) {
  runtime.streams.events.at(event);
  return {.special = type, .event = event};
}

}  // namespace sim
