#include "fixtures.hpp"

namespace {

__global__ void light(float* data) { data[threadIdx.x] += 1; }

// Blocks of five warps fill no SM exactly, so the largest size is not the best.
__global__ void __launch_bounds__(160) bounded(float* data) { data[threadIdx.x] += 1; }

// An SM runs out of places for blocks first, so only the largest size is the best.
__global__ void __launch_bounds__(64) narrow(float* data) { data[threadIdx.x] += 1; }

__global__ void many_registers(float* data, int rounds) {
  constexpr int kLiveValues = 96;
  float values[kLiveValues];
#pragma unroll
  for (int i = 0; i < kLiveValues; ++i) values[i] = data[i * 1024 + threadIdx.x];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kLiveValues; ++i) values[i] *= values[(i + 1) % kLiveValues];
  }
#pragma unroll
  for (int i = 0; i < kLiveValues; ++i) data[i * 1024 + threadIdx.x] = values[i];
}

__device__ void reverse_in_shared_memory(float* data) {
  constexpr unsigned kFloats = 10 * 1024;
  __shared__ float table[kFloats];
  for (unsigned i = threadIdx.x; i < kFloats; i += blockDim.x) table[i] = data[i];
  __syncthreads();
  data[threadIdx.x] = table[kFloats - 1 - threadIdx.x];
}

__global__ void much_shared_memory(float* data) { reverse_in_shared_memory(data); }

// Few blocks fit, so only the largest size is the best, and that is no power of two.
__global__ void __launch_bounds__(160) bounded_with_shared_memory(float* data) {
  reverse_in_shared_memory(data);
}

}  // namespace

std::vector<SampleKernel> sample_kernels() {
  return {
      {"a light kernel", reinterpret_cast<const void*>(light)},
      {"a kernel with __launch_bounds__(160)", reinterpret_cast<const void*>(bounded)},
      {"a kernel that needs many registers", reinterpret_cast<const void*>(many_registers)},
      {"a kernel that needs much shared memory", reinterpret_cast<const void*>(much_shared_memory)},
      {"a kernel with __launch_bounds__(64)", reinterpret_cast<const void*>(narrow)},
      {"a kernel with __launch_bounds__(160) and much shared memory",
       reinterpret_cast<const void*>(bounded_with_shared_memory)}};
}
