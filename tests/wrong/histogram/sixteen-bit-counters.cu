// Packs two counters into each word, and they overflow when a block meets one value often.
// expect: correctness: values from 255 to 255

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

__global__ void histogram_kernel(const std::uint8_t* in, std::uint32_t* bins, std::size_t n) {
  __shared__ std::uint32_t pairs[128];
  if (threadIdx.x < 128) pairs[threadIdx.x] = 0;
  __syncthreads();
  for (std::size_t i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) {
    atomicAdd(&pairs[in[i] / 2], 1U << (in[i] % 2 * 16));
  }
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], (pairs[threadIdx.x / 2] >> (threadIdx.x % 2 * 16)) & 0xFFFF);
}

void histogram(const std::uint8_t* in, std::uint32_t* bins, std::size_t n, cudaStream_t stream) {
  cudaMemsetAsync(bins, 0, 256 * sizeof(std::uint32_t), stream);
  const unsigned blocks = n < 100000 ? 4 : 1024;
  histogram_kernel<<<blocks, 256, 0, stream>>>(in, bins, n);
}
