// tensor-cores, without shared memory: each warp loads its fragments straight from global memory.
// Try 1 and 2 for kOwn, and see how much it matters that a loaded fragment is used again.

#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

constexpr int kSide = 16;  // of a fragment
constexpr int kOwn = 4;    // a warp computes kOwn x kOwn fragments of c
constexpr int kWarps = 4;  // of a block, side by side
constexpr int kWarpTile = kOwn * kSide;

__global__ void hgemm_kernel(const __half* a, const __half* b, float* c, int m, int n, int k) {
  const int top = blockIdx.y * kWarpTile;
  const int left = (blockIdx.x * kWarps + threadIdx.x / 32) * kWarpTile;

  wmma::fragment<wmma::accumulator, kSide, kSide, kSide, float> sums[kOwn][kOwn];
  for (int i = 0; i < kOwn; ++i) {
    for (int j = 0; j < kOwn; ++j) wmma::fill_fragment(sums[i][j], 0.0f);
  }

  // A fragment beyond an edge loads the last one inside it. Its sums are never stored.
  for (int done = 0; done < k; done += kSide) {
    wmma::fragment<wmma::matrix_b, kSide, kSide, kSide, __half, wmma::row_major> from_b[kOwn];
    for (int j = 0; j < kOwn; ++j) {
      wmma::load_matrix_sync(from_b[j], &b[done * n + min(left + j * kSide, n - kSide)], n);
    }
    for (int i = 0; i < kOwn; ++i) {
      wmma::fragment<wmma::matrix_a, kSide, kSide, kSide, __half, wmma::row_major> from_a;
      wmma::load_matrix_sync(from_a, &a[min(top + i * kSide, m - kSide) * k + done], k);
      for (int j = 0; j < kOwn; ++j) wmma::mma_sync(sums[i][j], from_a, from_b[j], sums[i][j]);
    }
  }

  for (int i = 0; i < kOwn; ++i) {
    for (int j = 0; j < kOwn; ++j) {
      const int row = top + i * kSide;
      const int col = left + j * kSide;
      if (row < m && col < n) {
        wmma::store_matrix_sync(&c[row * n + col], sums[i][j], n, wmma::mem_row_major);
      }
    }
  }
}

void hgemm(const __half* a, const __half* b, float* c, int m, int n, int k, cudaStream_t stream) {
  if (m == 0 || n == 0) return;
  constexpr int kBlockCols = kWarps * kWarpTile;
  const dim3 grid((n + kBlockCols - 1) / kBlockCols, (m + kWarpTile - 1) / kWarpTile);
  hgemm_kernel<<<grid, 32 * kWarps, 0, stream>>>(a, b, c, m, n, k);
}
