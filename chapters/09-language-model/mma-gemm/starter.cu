// mma-gemm: both products and the activation in one kernel, with the wmma of `tensor-cores`. This
// is right, but slow.

#include <mma.h>

#include "../support/mma_intrinsics.cuh"

namespace wmma = nvcuda::wmma;

constexpr int kThreads = 256;
constexpr int kRows = 128;  // a block computes kRows x kCols elements of out
constexpr int kCols = 64;
constexpr int kDepth = 64;  // and takes this much of k at a time
constexpr int kOwn = 32;    // a warp's share is kOwn x kOwn
constexpr int kPitch = kDepth + kChunk;

using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

// TODO: swizzle the tiles instead of padding them, and fill them with copy_chunk. (About 10 lines.)
template <int kTileRows>
__device__ void load_tile(Bf16 (&tile)[kTileRows][kPitch], const Bf16* matrix, int rows, int k,
                          int top, int left) {
#pragma unroll
  for (int done = 0; done < kTileRows * kDepth / kChunk; done += kThreads) {
    const int y = (done + threadIdx.x) / (kDepth / kChunk);
    const int x = (done + threadIdx.x) % (kDepth / kChunk) * kChunk;
    uint4 chunk{};
    if (top + y < rows && left + x < k) {
      chunk = *reinterpret_cast<const uint4*>(&matrix[(top + y) * k + left + x]);
    }
    *reinterpret_cast<uint4*>(&tile[y][x]) = chunk;
  }
}

// Adds the product of kOwn rows of x and kOwn rows of a weight matrix to a warp's sums.
// TODO: use load_matrices and multiply_add, and load x only once for both. (About 20 lines.)
__device__ void multiply(Sums (&sums)[2][2], const Bf16* x, const Bf16* weights) {
#pragma unroll
  for (int d = 0; d < kDepth; d += 16) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, Bf16, wmma::row_major> a[2];
    wmma::fragment<wmma::matrix_b, 16, 16, 16, Bf16, wmma::col_major> b[2];
    for (int i = 0; i < 2; ++i) {
      wmma::load_matrix_sync(a[i], x + 16 * i * kPitch + d, kPitch);
      wmma::load_matrix_sync(b[i], weights + 16 * i * kPitch + d, kPitch);
    }
    for (int i = 0; i < 2; ++i) {
      for (int j = 0; j < 2; ++j) wmma::mma_sync(sums[i][j], a[i], b[j], sums[i][j]);
    }
  }
}

__device__ float silu(float value) { return value / (1 + __expf(-value)); }

__global__ void __launch_bounds__(kThreads, 2)
    swiglu_kernel(const Bf16* x, const Bf16* gate, const Bf16* up, Bf16* out, int m, int n, int k) {
  __shared__ __align__(32) Bf16 x_tile[kRows][kPitch];
  __shared__ __align__(32) Bf16 gate_tile[kCols][kPitch];
  __shared__ __align__(32) Bf16 up_tile[kCols][kPitch];
  __shared__ __align__(32) float results[kThreads / 32][16 * 16];
  const int top = blockIdx.y * kRows;
  const int left = blockIdx.x * kCols;
  const int warp = threadIdx.x / 32;
  const int own_top = warp / (kCols / kOwn) * kOwn;
  const int own_left = warp % (kCols / kOwn) * kOwn;

  Sums gates[2][2];
  Sums ups[2][2];
  for (int i = 0; i < 4; ++i) {
    wmma::fill_fragment(gates[i / 2][i % 2], 0.0f);
    wmma::fill_fragment(ups[i / 2][i % 2], 0.0f);
  }

  // TODO: keep a ring of stages, and fetch ahead as in `async-copy`. (About 12 lines.)
  for (int done = 0; done < k; done += kDepth) {
    load_tile(x_tile, x, m, k, top, done);
    load_tile(gate_tile, gate, n, k, left, done);
    load_tile(up_tile, up, n, k, left, done);
    __syncthreads();
    multiply(gates, x_tile[own_top], gate_tile[own_left]);
    multiply(ups, x_tile[own_top], up_tile[own_left]);
    __syncthreads();
  }

  // wmma does not say which element a lane holds, so the results go through shared memory.
  // TODO: store pairs straight from the registers, with round_pair. (About 12 lines.)
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    Sums& sums = gates[i / 2][i % 2];
    for (int e = 0; e < Sums::num_elements; ++e)
      sums.x[e] = silu(sums.x[e]) * ups[i / 2][i % 2].x[e];
    wmma::store_matrix_sync(results[warp], sums, 16, wmma::mem_row_major);
    __syncwarp();
    for (int e = threadIdx.x % 32; e < 16 * 16; e += 32) {
      const int row = top + own_top + i / 2 * 16 + e / 16;
      const int col = left + own_left + i % 2 * 16 + e % 16;
      if (row < m && col < n) out[row * n + col] = __float2bfloat16(results[warp][e]);
    }
    __syncwarp();
  }
}

void swiglu(const Bf16* x, const Bf16* gate, const Bf16* up, Bf16* out, int m, int n, int k,
            cudaStream_t stream) {
  if (m == 0) return;
  const dim3 grid((n + kCols - 1) / kCols, (m + kRows - 1) / kRows);
  swiglu_kernel<<<grid, kThreads, 0, stream>>>(x, gate, up, out, m, n, k);
}
