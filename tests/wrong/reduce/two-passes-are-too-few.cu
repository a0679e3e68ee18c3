// The second pass is one block without a loop, which is enough for 67 million elements.
// expect: correctness: n = 2147483647
// on sim: correctness: some partial results are left out

#include <cuda_runtime.h>

#include <cstddef>

constexpr unsigned kThreads = 512;
constexpr unsigned kTile = 16 * kThreads;

__global__ void sum_tiles(const float* in, float* sums, std::size_t n) {
  __shared__ float of_warp[kThreads / 32];
  const std::size_t first = std::size_t{blockIdx.x} * kTile;
  float sum = 0;
  for (unsigned i = threadIdx.x; i < kTile && first + i < n; i += kThreads) sum += in[first + i];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  float total = 0;
  for (const float part : of_warp) total += part;
  sums[blockIdx.x] = total;
}

void reduce_sum(const float* in, float* out, std::size_t n, cudaStream_t stream) {
  const unsigned tiles = n / kTile + 1;
  float* sums = nullptr;
  cudaMallocAsync(&sums, tiles * sizeof(float), stream);
  sum_tiles<<<tiles, kThreads, 0, stream>>>(in, sums, n);
  sum_tiles<<<1, kThreads, 0, stream>>>(sums, out, tiles);
  cudaFreeAsync(sums, stream);
}
