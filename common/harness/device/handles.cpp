#include "harness/device/handles.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>

#include "harness/device/interposing.hpp"
#include "harness/device/leaks.hpp"

namespace {

std::atomic<int> live_arrays;
std::atomic<int> live_textures;
std::atomic<int> live_executable_graphs;

cudaError_t made(std::atomic<int>& live, cudaError_t status) {
  if (status == cudaSuccess) ++live;
  return status;
}

// Destroying a null handle can succeed, and does nothing.
template <class Handle>
cudaError_t destroyed(std::atomic<int>& live, Handle handle, cudaError_t status) {
  if (status == cudaSuccess && handle != Handle{}) --live;
  return status;
}

std::size_t bytes_of(const cudaChannelFormatDesc* format, cudaExtent extent) {
  if (format == nullptr) return 0;
  const std::size_t bits = format->x + format->y + format->z + format->w;
  return bits / 8 * extent.width * std::max<std::size_t>(extent.height, 1) *
         std::max<std::size_t>(extent.depth, 1);
}

// An array is memory too, of which a leak can leave too little.
cudaError_t made_array(cudaError_t status, cudaArray_t* array, std::size_t bytes) {
  return made(live_arrays,
              kernelcraft::note_allocation(status, reinterpret_cast<void**>(array), bytes));
}

}  // namespace

kernelcraft::LiveHandles kernelcraft::live_handles() {
  return {live_arrays, live_textures, live_executable_graphs};
}

extern "C" {

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent extent, unsigned flags) {
  return made_array(REAL(cudaMalloc3DArray)(array, format, extent, flags), array,
                    bytes_of(format, extent));
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned flags) {
  return made_array(REAL(cudaMallocArray)(array, format, width, height, flags), array,
                    bytes_of(format, {width, height, 0}));
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return destroyed(live_arrays, array,
                   kernelcraft::note_release(REAL(cudaFreeArray)(array), array));
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling,
                                    const cudaResourceViewDesc* view) {
  return made(live_textures, REAL(cudaCreateTextureObject)(texture, resource, sampling, view));
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return destroyed(live_textures, texture, REAL(cudaDestroyTextureObject)(texture));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return made(live_executable_graphs, REAL(cudaGraphInstantiate)(executable, graph, flags));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return made(live_executable_graphs,
              REAL(cudaGraphInstantiateWithFlags)(executable, graph, flags));
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  return made(live_executable_graphs,
              REAL(cudaGraphInstantiateWithParams)(executable, graph, parameters));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return destroyed(live_executable_graphs, executable, REAL(cudaGraphExecDestroy)(executable));
}

}  // extern "C"
