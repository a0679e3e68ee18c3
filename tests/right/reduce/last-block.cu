// One launch and no clearing: each block stores its sum and takes a ticket, and the block with the
// last ticket adds up the sums.

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>

constexpr unsigned kThreads = 128;
constexpr unsigned kMostBlocks = 1024;

__device__ unsigned tickets = 0;
__device__ float block_sums[kMostBlocks];

// Every thread gets the sum over its block. A barrier must lie between two calls.
__device__ float sum_over_block(float value) {
  __shared__ float warp_sums[kThreads / 32];
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_down_sync(~0U, value, distance);
  }
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = value;
  __syncthreads();
  float total = 0;
  for (const float part : warp_sums) total += part;
  return total;
}

__global__ void sum_kernel(const float* in, float* out, std::size_t n) {
  __shared__ bool is_last;
  volatile float* sums = block_sums;

  float sum = 0;
  for (std::size_t i = blockIdx.x * kThreads + threadIdx.x; i < n; i += gridDim.x * kThreads) {
    sum += in[i];
  }
  sum = sum_over_block(sum);

  if (threadIdx.x == 0) {
    sums[blockIdx.x] = sum;
    __threadfence();  // the sum is visible before the ticket is
    // The last ticket wraps the counter around to 0, ready for the next call.
    is_last = atomicInc(&tickets, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;

  sum = 0;
  for (unsigned block = threadIdx.x; block < gridDim.x; block += kThreads) sum += sums[block];
  sum = sum_over_block(sum);
  if (threadIdx.x == 0) *out = sum;
}

void reduce_sum(const float* in, float* out, std::size_t n, cudaStream_t stream) {
  const unsigned blocks = std::min<std::size_t>(n / (8 * kThreads) + 1, kMostBlocks);
  sum_kernel<<<blocks, kThreads, 0, stream>>>(in, out, n);
}
