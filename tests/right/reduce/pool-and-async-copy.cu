// Fetches its first values with cp.async, which needs 8.0, and keeps the blocks' sums in a buffer
// from a pool of its own. The buffer stays from call to call, and grows when it must.

#include <algorithm>

constexpr unsigned kThreads = 256;

// Each block adds up its share of `in`.
__global__ void block_sums(const float* in, float* sums, std::size_t n) {
  __shared__ float slots[kThreads];
  const auto slot = static_cast<unsigned>(__cvta_generic_to_shared(&slots[threadIdx.x]));
  float sum = 0;
  const std::size_t first = blockIdx.x * kThreads + threadIdx.x;
  const std::size_t stride = gridDim.x * kThreads;
  if (first < n) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(slot), "l"(in + first)
                 : "memory");
  }
#pragma unroll 4
  for (std::size_t i = first + stride; i < n; i += stride) sum += in[i];
  asm volatile("cp.async.wait_all;" ::: "memory");
  slots[threadIdx.x] = first < n ? sum + slots[threadIdx.x] : 0;
  for (unsigned half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) slots[threadIdx.x] += slots[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = slots[0];
}

cudaMemPool_t make_pool() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool = nullptr;
  cudaMemPoolCreate(&pool, &properties);
  return pool;
}

void reduce_sum(const float* in, float* out, std::size_t n, cudaStream_t stream) {
  static const cudaMemPool_t pool = make_pool();
  static float* sums = nullptr;
  static std::size_t capacity = 0;
  const std::size_t blocks = std::clamp<std::size_t>(n / (16 * kThreads), 1, 2048);
  if (blocks > capacity) {
    if (sums != nullptr) cudaFreeAsync(sums, stream);
    cudaMallocFromPoolAsync(&sums, blocks * sizeof(float), pool, stream);
    capacity = blocks;
  }
  block_sums<<<blocks, kThreads, 0, stream>>>(in, sums, n);
  block_sums<<<1, kThreads, 0, stream>>>(sums, out, blocks);
}
