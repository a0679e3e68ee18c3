#pragma once

// Tells an answer that has leaked the memory away from a machine that has too little. The first
// fails there and then, whoever's allocation it was that found no room.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <string>

namespace kernelcraft {

void note_call_begun(const std::string& shape);
void note_call_ended();

// Both return `status`.
cudaError_t note_allocation(cudaError_t status, void* const* address, std::size_t bytes);
cudaError_t note_release(cudaError_t status, const void* address);

}  // namespace kernelcraft
