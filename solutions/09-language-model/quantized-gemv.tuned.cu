// quantized-gemv, tuned: a warp takes several rows and prepares x once for all of them. A weight
// then costs one mask and one multiply-add.
//
// The bits of a small whole number n, read as a float, are the subnormal number n * 2^-149, and a
// GPU multiplies those at full speed. So a code needs no conversion, and not even a shift: x is
// scaled to make up for where the code lies in its word. Do not compile this with -ftz=true.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>

constexpr int kWarps = 4;
constexpr int kRows = 4;    // of each warp
constexpr int kChunk = 32;  // codes in 16 bytes, which is half a group
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// x is multiplied by kBoost, which brings the products back among the normal floats. They are then
// kUnit times the true ones.
constexpr float kBoost = 0x1p100f;
constexpr float kUnit = 0x1p-49f;

struct alignas(16) Words {
  std::uint32_t at[4];
};

// One lane's share of a warp's rows in one turn of the loop.
struct Chunks {
  Words codes[kRows];
  __nv_bfloat16 scales[kRows];
};

// Adds the product of each row's chunk with its 32 elements of x, times kUnit.
__device__ void add_products(const Chunks& chunks, const Words* x, float (&sums)[kRows]) {
  float dots[kRows] = {};
  float sum_of_x = 0;
#pragma unroll
  for (int w = 0; w < 4; ++w) {
    const Words pairs = x[w];
#pragma unroll
    for (int e = 0; e < 8; ++e) {
      const std::uint32_t pair = pairs.at[e / 2];
      const float element = __uint_as_float(e % 2 == 0 ? pair << 16 : pair & 0xFFFF0000);
      sum_of_x += element;

      // The upper half of a word is moved down, since its codes reach into the exponent.
      const int place = 4 * (e % 4);
      const float boosted = element * (kBoost / float(1 << place));
#pragma unroll
      for (int r = 0; r < kRows; ++r) {
        const std::uint32_t half = chunks.codes[r].at[w] >> e / 4 * 16;
        dots[r] += __uint_as_float(half & 15U << place) * boosted;
      }
    }
  }
  // The sum of (code - 8) * x is that of code * x, less 8 times that of x.
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    sums[r] += (dots[r] - 8 * kUnit * sum_of_x) * float(chunks.scales[r]);
  }
}

__global__ void __launch_bounds__(32 * kWarps)
    gemv_kernel(const Words* __restrict__ codes, const __nv_bfloat16* __restrict__ scales,
                const Words* __restrict__ x, __nv_bfloat16* __restrict__ y, int rows, int chunks) {
  const int lane = threadIdx.x % 32;
  const int first_row = (blockIdx.x * kWarps + threadIdx.x / 32) * kRows;
  if (first_row >= rows) return;

  // In place of what lies beyond the matrix, this loads its last row or a row's last chunk again.
  // There are at most 2^27 chunks.
  const auto load = [&](int i) {
    Chunks loaded;
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      const unsigned chunk = min(first_row + r, rows - 1) * chunks + min(i, chunks - 1);
      loaded.codes[r] = codes[chunk];
      loaded.scales[r] = scales[chunk / 2];
    }
    return loaded;
  };

  // The next turn's loads are in flight during this turn's arithmetic.
  float sums[kRows] = {};
  Chunks next = load(lane);
  for (int i = lane; i < chunks; i += 32) {
    const Chunks current = next;
    next = load(i + 32);
    add_products(current, x + 4 * i, sums);
  }

#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    for (int distance = 16; distance > 0; distance /= 2) {
      sums[r] += __shfl_down_sync(kAllLanes, sums[r], distance);
    }
    if (lane == 0 && first_row + r < rows) y[first_row + r] = __float2bfloat16(sums[r] / kUnit);
  }
}

void quantized_gemv(const std::uint32_t* codes, const __nv_bfloat16* scales, const __nv_bfloat16* x,
                    __nv_bfloat16* y, int rows, int cols, cudaStream_t stream) {
  if (rows == 0) return;
  const int blocks = (rows + kWarps * kRows - 1) / (kWarps * kRows);
  gemv_kernel<<<blocks, 32 * kWarps, 0, stream>>>(reinterpret_cast<const Words*>(codes), scales,
                                                  reinterpret_cast<const Words*>(x), y, rows,
                                                  cols / kChunk);
}
