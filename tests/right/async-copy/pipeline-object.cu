// libcu++'s pipeline in place of the primitives, and a ring of four.

#include <cuda_runtime.h>

#include <cuda/pipeline>

constexpr int kRows = 32;
constexpr int kChunks = 16;
constexpr int kStages = 4;

__device__ unsigned absorb(unsigned hash, uint4 chunk) {
  for (const unsigned word : {chunk.x, chunk.y, chunk.z, chunk.w}) {
    hash = (hash ^ word) * 0x9E3779B1;
    hash = __funnelshift_l(hash, hash, 13);
  }
  return hash;
}

// A thread copies one chunk of each tile.
__global__ void hash_kernel(const uint4* chunks, unsigned* hashes, int rows, int row_chunks) {
  __shared__ uint4 ring[kStages][kRows][kChunks + 1];
  auto pipeline = cuda::make_pipeline();
  const int top = blockIdx.x * kRows;
  const int x = threadIdx.x % kChunks;
  const int y = threadIdx.x / kChunks;
  const auto request = [&](unsigned step) {
    pipeline.producer_acquire();
    if (const int col = step * kChunks + x; top + y < rows && col < row_chunks) {
      cuda::memcpy_async(&ring[step % kStages][y][x], chunks + (top + y) * row_chunks + col,
                         cuda::aligned_size_t<16>(16), pipeline);
    }
    pipeline.producer_commit();
  };

  const bool hashes_a_row = threadIdx.x < kRows && top + threadIdx.x < rows;
  unsigned hash = 1;
  for (unsigned step = 0; step < kStages - 1; ++step) request(step);
  for (unsigned step = 0; step * kChunks < row_chunks; ++step) {
    cuda::pipeline_consumer_wait_prior<kStages - 2>(pipeline);
    __syncthreads();
    request(step + kStages - 1);
    if (!hashes_a_row) continue;
    const uint4* row = ring[step % kStages][threadIdx.x];
    if (const int count = row_chunks - step * kChunks; count < kChunks) {
      for (int i = 0; i < count; ++i) hash = absorb(hash, row[i]);
    } else {
#pragma unroll
      for (int i = 0; i < kChunks; ++i) hash = absorb(hash, row[i]);
    }
  }
  if (hashes_a_row) hashes[top + threadIdx.x] = hash;
}

void hash_rows(const unsigned* words, unsigned* hashes, int rows, int cols, cudaStream_t stream) {
  if (rows == 0) return;
  hash_kernel<<<(rows - 1) / kRows + 1, kRows * kChunks, 0, stream>>>(
      reinterpret_cast<const uint4*>(words), hashes, rows, cols / 4);
}
