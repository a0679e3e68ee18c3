// Capturing streams into graphs.
#include "sim/runtime/graph_steps.hpp"

using namespace sim;

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return api([&](Runtime& runtime) {
    runtime.streams.begin_capture(runtime.streams.at(stream), mode);
    runtime.pools.graph_memory.restore_all();
  });
}

#if CUDART_VERSION >= 12030
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t handle, cudaGraph_t graph,
                                          const cudaGraphNode_t* after, const cudaGraphEdgeData*,
                                          size_t count, cudaStreamCaptureMode mode) {
  return api([&](Runtime& runtime) {
    Stream& stream = runtime.streams.at(handle);
    std::vector<u32> earlier = graph_at(runtime, graph).indices_of(after, count);
    runtime.streams.begin_capture(stream, mode, graph);
    stream.last_nodes = std::move(earlier);
    runtime.pools.graph_memory.restore_all();
  });
}
#endif

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* nodes,
                                                SIM_EDGE_DATA(const cudaGraphEdgeData*)
                                                    size_t count,
                                                unsigned flags) {
  return api([&](Runtime& runtime) {
    Stream& stream = runtime.streams.at(handle);
    require(stream.is_capturing(), cudaErrorIllegalState, "The stream is not being captured.");
    const std::vector<u32> more = stream.capture->graph->indices_of(nodes, count);
    if (flags == cudaStreamSetCaptureDependencies) stream.last_nodes.clear();
    stream.last_nodes.insert(stream.last_nodes.end(), more.begin(), more.end());
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* handle) {
  return api([&](Runtime& runtime) {
    // Whoever has captured into a graph of their own need not ask for it.
    if (handle) *handle = nullptr;
    cudaGraph_t graph = runtime.streams.end_capture(runtime.streams.at(stream));
    if (handle) *handle = graph;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return api([&](Runtime& runtime) {
    const Stream& stream = runtime.streams.at(handle);
    give(status, cudaStreamCaptureStatusNone);
    if (!stream.is_capturing()) return;
    *status = stream.capture->invalidated ? cudaStreamCaptureStatusInvalidated
                                          : cudaStreamCaptureStatusActive;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api([&](Runtime&) {
    require(mode != nullptr);
    std::swap(*mode, Streams::capture_mode_of_thread());
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** last_nodes,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData** edge_data,
#endif
                                     size_t* count) {
  const cudaError_t error = cudaStreamIsCapturing(handle, status);
  if (error != cudaSuccess || *status != cudaStreamCaptureStatusActive) return error;
  return api([&](Runtime& runtime) {
    Stream& stream = runtime.streams.at(handle);
#if CUDART_VERSION >= 13000
    // Each edge is an ordinary one, whose data is all zeros.
    stream.shown_edges.assign(stream.last_nodes.size(), 0);
    if (edge_data) *edge_data = reinterpret_cast<cudaGraphEdgeData*>(stream.shown_edges.data());
#endif
    stream.shown_nodes.clear();
    for (const u32 node : stream.last_nodes)
      stream.shown_nodes.push_back(stream.capture->graph->nodes[node].handle);
    if (id) *id = stream.capture->id;
    if (graph) *graph = stream.capture->handle;
    if (last_nodes) *last_nodes = stream.shown_nodes.data();
    if (count) *count = stream.shown_nodes.size();
  });
}

}  // extern "C"
