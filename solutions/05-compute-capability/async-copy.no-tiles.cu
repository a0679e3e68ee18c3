// async-copy, without shared memory: each thread reads its own row. The lanes of a warp are a whole
// row apart, and a thread has only a few loads in flight.

#include <cuda_runtime.h>

constexpr int kThreads = 32;  // there are few rows, so larger blocks would leave SMs idle

__device__ unsigned mix(unsigned hash, unsigned word) {
  const unsigned product = (hash ^ word) * 0x9E3779B1;
  return product << 13 | product >> 19;
}

__device__ unsigned mix(unsigned hash, uint4 chunk) {
  return mix(mix(mix(mix(hash, chunk.x), chunk.y), chunk.z), chunk.w);
}

__global__ void hash_kernel(const uint4* __restrict__ chunks, unsigned* hashes, int rows,
                            int row_chunks) {
  const int row = blockIdx.x * kThreads + threadIdx.x;
  if (row >= rows) return;
  unsigned hash = 1;
  for (int x = 0; x < row_chunks; ++x) hash = mix(hash, chunks[row * row_chunks + x]);
  hashes[row] = hash;
}

void hash_rows(const unsigned* words, unsigned* hashes, int rows, int cols, cudaStream_t stream) {
  if (rows == 0) return;
  hash_kernel<<<(rows + kThreads - 1) / kThreads, kThreads, 0, stream>>>(
      reinterpret_cast<const uint4*>(words), hashes, rows, cols / 4);
}
