// No online softmax, and wmma in place of mma.sync: a first pass over the keys finds each row's
// largest score, and a second adds up the values. Scores and weights go through shared memory.
// may be too slow

#include <cuda_bf16.h>
#include <mma.h>

#include <cmath>

namespace wmma = nvcuda::wmma;
using Bf16 = __nv_bfloat16;
using Sums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

constexpr int kRows = 64;
constexpr int kKeys = 16;

template <int kDim>
__device__ void load(Bf16 (*tile)[kDim], int rows, const Bf16* from, int pitch, int existing) {
  for (int i = threadIdx.x * 8; i < rows * kDim; i += blockDim.x * 8) {
    uint4 eight{};
    if (i / kDim < existing)
      eight = *reinterpret_cast<const uint4*>(from + i / kDim * pitch + i % kDim);
    *reinterpret_cast<uint4*>(&tile[i / kDim][i % kDim]) = eight;
  }
}

template <int kDim>
__global__ void attend(const Bf16* q, const Bf16* keys, const Bf16* values, Bf16* out, int tokens,
                       int past, int heads, int group, int capacity) {
  __shared__ __align__(32) Bf16 q_tile[kRows][kDim];
  __shared__ __align__(32) Bf16 k_tile[kKeys][kDim];
  __shared__ __align__(32) Bf16 v_tile[kKeys][kDim];
  __shared__ __align__(32) float floats[kRows][16];
  __shared__ __align__(32) Bf16 weights[kRows][kKeys];
  const int top = blockIdx.y * kRows;
  const int origin = ((blockIdx.x / heads * tokens + top) * heads + blockIdx.x % heads) * kDim;
  const int cache = blockIdx.x / group * capacity * kDim;
  const int length = past + min(tokens, top + kRows);
  const int own = threadIdx.x / 32 * 16;
  const int row = threadIdx.x / 2;  // two threads share it
  const int left = threadIdx.x % 2 * 8;
  load(q_tile, kRows, q + origin, heads * kDim, tokens - top);

  float largest = -INFINITY;
  float total = 0;
  Sums results[kDim / 16];
  for (Sums& sums : results) wmma::fill_fragment(sums, 0.0f);
  for (const bool is_adding : {false, true}) {
    for (int first = 0; first < length; first += kKeys) {
      load(k_tile, kKeys, keys + cache + first * kDim, kDim, length - first);
      if (is_adding) load(v_tile, kKeys, values + cache + first * kDim, kDim, length - first);
      __syncthreads();
      wmma::fragment<wmma::matrix_a, 16, 16, 16, Bf16, wmma::row_major> a;
      Sums scores;
      wmma::fill_fragment(scores, 0.0f);
      for (int d = 0; d != kDim; d += 16) {
        wmma::fragment<wmma::matrix_b, 16, 16, 16, Bf16, wmma::col_major> b;
        wmma::load_matrix_sync(a, &q_tile[own][d], kDim);
        wmma::load_matrix_sync(b, &k_tile[0][d], kDim);
        wmma::mma_sync(scores, a, b, scores);
      }
      wmma::store_matrix_sync(floats[own], scores, 16, wmma::mem_row_major);
      __syncwarp();
      for (int j = left; j != left + 8; ++j) {
        const float score = first + j > past + top + row ? -INFINITY : floats[row][j];
        largest = fmaxf(largest, score);
        if (!is_adding) continue;
        weights[row][j] = __expf((score - largest) * rsqrtf(kDim));
        total += __bfloat162float(weights[row][j]);
      }
      __syncwarp();
      if (is_adding) {
        wmma::load_matrix_sync(a, weights[own], kKeys);
#pragma unroll
        for (int d = 0; d != kDim; d += 16) {
          wmma::fragment<wmma::matrix_b, 16, 16, 16, Bf16, wmma::row_major> b;
          wmma::load_matrix_sync(b, &v_tile[0][d], kDim);
          wmma::mma_sync(results[d / 16], a, b, results[d / 16]);
        }
      }
      __syncthreads();
    }
    largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, 1));
  }

  total += __shfl_xor_sync(~0U, total, 1);
#pragma unroll
  for (int d = 0; d != kDim; d += 16) {
    wmma::store_matrix_sync(floats[own], results[d / 16], 16, wmma::mem_row_major);
    __syncwarp();
    for (int j = left; j != left + 8 && top + row < tokens; ++j) {
      out[origin + row * heads * kDim + d + j] = floats[row][j] / total;
    }
    __syncwarp();
  }
}

void flash_attention(const Bf16* q, const Bf16* keys, const Bf16* values, Bf16* out, int batch,
                     int tokens, int past, int heads, int kv_heads, int head_dim, int capacity,
                     cudaStream_t stream) {
  const dim3 grid(batch * heads, (tokens - 1) / kRows + 1);
  (head_dim == 64 ? attend<64> : attend<128>)<<<grid, 2 * kRows, 0, stream>>>(
      q, keys, values, out, tokens, past, heads, heads / kv_heads, capacity);
}
