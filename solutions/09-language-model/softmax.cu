// softmax: one pass finds a row's maximum and its sum together, and a second writes the result.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cfloat>
#include <cstddef>

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// Neighbouring elements that one instruction loads or stores.
template <int kWidth>
struct alignas(2 * kWidth) Pack {
  __nv_bfloat16 at[kWidth];
};

// Of some scores: the largest, and the sum of exp(score - max).
struct Partial {
  float max;
  float sum;
};

__device__ Partial merge(Partial a, Partial b) {
  const float top = fmaxf(a.max, b.max);
  return {top, a.sum * __expf(a.max - top) + b.sum * __expf(b.max - top)};
}

// Gives every thread the Partial of the whole block.
__device__ Partial block_merge(Partial mine) {
  __shared__ Partial of_warp[kWarps];
  for (int distance = 16; distance > 0; distance /= 2) {
    mine = merge(mine, {__shfl_xor_sync(kAllLanes, mine.max, distance),
                        __shfl_xor_sync(kAllLanes, mine.sum, distance)});
  }
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = mine;
  __syncthreads();
  Partial all = of_warp[0];
  for (int warp = 1; warp < kWarps; ++warp) all = merge(all, of_warp[warp]);
  return all;
}

template <int kWidth>
__global__ void softmax_kernel(const __nv_bfloat16* x, __nv_bfloat16* y, int cols) {
  const std::size_t start = std::size_t{blockIdx.x} * cols;
  const auto* in = reinterpret_cast<const Pack<kWidth>*>(x + start);
  auto* out = reinterpret_cast<Pack<kWidth>*>(y + start);
  const int packs = cols / kWidth;

  // The maximum is always finite, so a masked score less the maximum is never NaN.
  Partial mine{-FLT_MAX, 0};
  for (int i = threadIdx.x; i < packs; i += kThreads) {
    const Pack<kWidth> scores = in[i];
    float top = mine.max;
    for (const float score : scores.at) top = fmaxf(top, score);
    mine = {top, mine.sum * __expf(mine.max - top)};
    for (const float score : scores.at) mine.sum += __expf(score - top);
  }

  const Partial row = block_merge(mine);
  const float scale = row.sum > 0 ? 1 / row.sum : 0;
  for (int i = threadIdx.x; i < packs; i += kThreads) {
    Pack<kWidth> pack = in[i];
    for (__nv_bfloat16& element : pack.at) {
      element = __float2bfloat16(__expf(__bfloat162float(element) - row.max) * scale);
    }
    out[i] = pack;
  }
}

void softmax(const __nv_bfloat16* x, __nv_bfloat16* y, int rows, int cols, cudaStream_t stream) {
  if (rows == 0) return;
  // Only then does every row start at a multiple of 16 bytes.
  if (cols % 8 == 0) {
    softmax_kernel<8><<<rows, kThreads, 0, stream>>>(x, y, cols);
  } else {
    softmax_kernel<1><<<rows, kThreads, 0, stream>>>(x, y, cols);
  }
}
