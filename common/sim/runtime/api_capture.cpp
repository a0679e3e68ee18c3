// Capturing streams into graphs.
#include "ptx/text.hpp"
#include "sim/runtime/runtime.hpp"

using namespace sim;

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return api([&](Runtime& runtime) {
    if (stream == cudaStreamPerThread) unsupported("capture of the per-thread default stream");
    runtime.streams.begin_capture(runtime.streams.at(stream), mode);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* handle) {
  return api([&](Runtime& runtime) {
    give(handle, nullptr);
    *handle = runtime.streams.end_capture(runtime.streams.at(stream));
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
#if CUDART_VERSION >= 13000
    if (edge_data) unsupported("data on the edges of graphs");
#endif
    Stream& stream = runtime.streams.at(handle);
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
