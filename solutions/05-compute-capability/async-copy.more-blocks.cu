// async-copy, with asynchronous copies but no ring. A block still loads and hashes by turns. It has
// half as many rows, so an SM holds twice as many blocks, and some load while the others hash. This
// is fast, but the exercise asks for overlap inside a block, so it does not pass.

#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

constexpr int kThreads = 256;
constexpr int kRows = 16;     // of a block. Its first kRows threads hash one each
constexpr int kChunks = 128;  // in a row of a tile. A chunk is four words

using Tile = uint4[kRows][kChunks + 1];  // padded against bank conflicts

__device__ unsigned mix(unsigned hash, unsigned word) {
  const unsigned product = (hash ^ word) * 0x9E3779B1;
  return product << 13 | product >> 19;
}

__device__ unsigned mix(unsigned hash, uint4 chunk) {
  return mix(mix(mix(mix(hash, chunk.x), chunk.y), chunk.z), chunk.w);
}

__device__ unsigned hash_tile_row(unsigned hash, const uint4* row, int chunks_left) {
  if (chunks_left >= kChunks) {
#pragma unroll
    for (int x = 0; x < kChunks; ++x) hash = mix(hash, row[x]);
  } else {
    for (int x = 0; x < chunks_left; ++x) hash = mix(hash, row[x]);
  }
  return hash;
}

// Copies tile number `step` of the block's rows.
__device__ void fetch(Tile& tile, const uint4* chunks, int rows, int row_chunks, int step) {
#pragma unroll
  for (int done = 0; done < kRows * kChunks; done += kThreads) {
    const int y = (done + threadIdx.x) / kChunks;
    const int x = (done + threadIdx.x) % kChunks;
    const int row = blockIdx.x * kRows + y;
    const int col = step * kChunks + x;
    if (row < rows && col < row_chunks) {
      __pipeline_memcpy_async(&tile[y][x], &chunks[row * row_chunks + col], sizeof(uint4));
    }
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

__global__ void hash_kernel(const uint4* __restrict__ chunks, unsigned* hashes, int rows,
                            int row_chunks) {
  const int row = blockIdx.x * kRows + threadIdx.x;
  const bool has_row = threadIdx.x < kRows && row < rows;
  unsigned hash = 1;

  __shared__ Tile tile;
  for (int step = 0; step * kChunks < row_chunks; ++step) {
    fetch(tile, chunks, rows, row_chunks, step);
    __syncthreads();
    if (has_row) hash = hash_tile_row(hash, tile[threadIdx.x], row_chunks - step * kChunks);
    __syncthreads();
  }

  if (has_row) hashes[row] = hash;
}

void hash_rows(const unsigned* words, unsigned* hashes, int rows, int cols, cudaStream_t stream) {
  if (rows == 0) return;
  hash_kernel<<<(rows + kRows - 1) / kRows, kThreads, 0, stream>>>(
      reinterpret_cast<const uint4*>(words), hashes, rows, cols / 4);
}
