// New memory on a GPU is mostly zero, which hides a clearing that falls short. The simulator finds
// that in every problem that it runs whole. For the large ones, a GPU's memory is made stale here.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

namespace kernelcraft {

// Both take the status of an allocation, and pass it on.
cudaError_t make_stale(cudaError_t status, void* const* memory, std::size_t bytes);
cudaError_t make_stale(cudaError_t status, void* const* memory, std::size_t bytes,
                       cudaStream_t stream);

}  // namespace kernelcraft
