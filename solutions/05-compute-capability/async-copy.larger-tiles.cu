// async-copy: the starter with tiles twice as wide. It waits for memory half as often, but it still
// loads and hashes by turns.

#include <cuda_runtime.h>

constexpr int kThreads = 256;
constexpr int kRows = 32;    // of a block. Its first kRows threads hash one each
constexpr int kChunks = 32;  // in a row of a tile. A chunk is four words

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
    tile[y][x] = row < rows && col < row_chunks ? chunks[row * row_chunks + col] : uint4{};
  }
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
