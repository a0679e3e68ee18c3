// softmax, tuned: a block holds its row in registers, so that each score is loaded once and raised
// to a power once. A row that is too long for that, or is not aligned, takes two passes.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <bit>
#include <cfloat>
#include <cstddef>
#include <numbers>

constexpr int kHeldPacks = 4;  // by each thread, all in flight at once
constexpr int kMostThreads = 1024;
constexpr int kTwoPassThreads = 512;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// Neighbouring elements that one instruction loads or stores.
template <int kWidth>
struct alignas(2 * kWidth) Pack {
  __nv_bfloat16 at[kWidth];
};

// __expf spends three more instructions on results below 2^-126, which may become 0 here.
__device__ float flushed_exp(float exponent) {
  float power = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent * std::numbers::log2e_v<float>));
  return power;
}

// Of some scores: the largest, and the sum of exp(score - max). The maximum starts finite, so a
// masked score less the maximum is never NaN.
struct Partial {
  float max = -FLT_MAX;
  float sum = 0;
};

// With the maximum found first, each lane rescales its sum just once.
__device__ Partial warp_merge(Partial mine) {
  float top = mine.max;
  for (int distance = 16; distance > 0; distance /= 2) {
    top = fmaxf(top, __shfl_xor_sync(kAllLanes, top, distance));
  }
  float sum = mine.sum * flushed_exp(mine.max - top);
  for (int distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(kAllLanes, sum, distance);
  }
  return {top, sum};
}

// Gives every thread the Partial of the whole block.
__device__ Partial block_merge(Partial mine) {
  __shared__ float2 of_warp[kMostThreads / 32];
  const unsigned lane = threadIdx.x % 32;
  mine = warp_merge(mine);
  if (lane == 0) of_warp[threadIdx.x / 32] = {mine.max, mine.sum};
  __syncthreads();
  return warp_merge(lane < blockDim.x / 32 ? Partial{of_warp[lane].x, of_warp[lane].y} : Partial{});
}

__global__ void __launch_bounds__(kMostThreads)
    held_row_kernel(const Pack<8>* __restrict__ x, Pack<8>* __restrict__ y, int packs) {
  const Pack<8>* in = x + std::size_t{blockIdx.x} * packs;
  Pack<8>* out = y + std::size_t{blockIdx.x} * packs;

  // A pack beyond the row's end counts as masked. 0xFF80 is minus infinity.
  constexpr unsigned kTwoMasked = 0xFF80FF80;
  uint4 loaded[kHeldPacks];
#pragma unroll
  for (int j = 0; j < kHeldPacks; ++j) {
    const int i = j * blockDim.x + threadIdx.x;
    loaded[j] = {kTwoMasked, kTwoMasked, kTwoMasked, kTwoMasked};
    if (i < packs) loaded[j] = reinterpret_cast<const uint4*>(in)[i];
  }

  float held[kHeldPacks][8];
  Partial mine;
#pragma unroll
  for (int j = 0; j < kHeldPacks; ++j) {
    const auto scores = std::bit_cast<Pack<8>>(loaded[j]);
    for (int e = 0; e < 8; ++e) {
      held[j][e] = __bfloat162float(scores.at[e]);
      mine.max = fmaxf(mine.max, held[j][e]);
    }
  }
#pragma unroll
  for (auto& pack : held) {
    for (float& value : pack) {
      value = flushed_exp(value - mine.max);
      mine.sum += value;
    }
  }

  // One factor both moves this thread's powers to the row's maximum and divides by the sum.
  const Partial row = block_merge(mine);
  const float scale = row.sum > 0 ? flushed_exp(mine.max - row.max) / row.sum : 0;
#pragma unroll
  for (int j = 0; j < kHeldPacks; ++j) {
    const int i = j * blockDim.x + threadIdx.x;
    Pack<8> result;
    for (int e = 0; e < 8; ++e) result.at[e] = __float2bfloat16(held[j][e] * scale);
    if (i < packs) out[i] = result;
  }
}

template <int kWidth>
__global__ void two_pass_kernel(const __nv_bfloat16* __restrict__ x, __nv_bfloat16* __restrict__ y,
                                int cols) {
  const std::size_t start = std::size_t{blockIdx.x} * cols;
  const auto* in = reinterpret_cast<const Pack<kWidth>*>(x + start);
  auto* out = reinterpret_cast<Pack<kWidth>*>(y + start);
  const int packs = cols / kWidth;

  Partial mine;
  for (int i = threadIdx.x; i < packs; i += kTwoPassThreads) {
    const Pack<kWidth> scores = in[i];
    float top = mine.max;
    for (const float score : scores.at) top = fmaxf(top, score);
    mine = {top, mine.sum * flushed_exp(mine.max - top)};
    for (const float score : scores.at) mine.sum += flushed_exp(score - top);
  }

  const Partial row = block_merge(mine);
  const float scale = row.sum > 0 ? 1 / row.sum : 0;
  for (int i = threadIdx.x; i < packs; i += kTwoPassThreads) {
    Pack<kWidth> pack = in[i];
    for (__nv_bfloat16& element : pack.at) {
      element = __float2bfloat16(flushed_exp(__bfloat162float(element) - row.max) * scale);
    }
    out[i] = pack;
  }
}

void softmax(const __nv_bfloat16* x, __nv_bfloat16* y, int rows, int cols, cudaStream_t stream) {
  if (rows == 0 || cols == 0) return;
  constexpr int kHeldByWarp = 32 * kHeldPacks * 8;
  const int threads = (cols + kHeldByWarp - 1) / kHeldByWarp * 32;
  if (cols % 8 != 0) {
    two_pass_kernel<1><<<rows, kTwoPassThreads, 0, stream>>>(x, y, cols);
  } else if (threads > kMostThreads) {
    two_pass_kernel<8><<<rows, kTwoPassThreads, 0, stream>>>(x, y, cols);
  } else {
    held_row_kernel<<<rows, threads, 0, stream>>>(reinterpret_cast<const Pack<8>*>(x),
                                                  reinterpret_cast<Pack<8>*>(y), cols / 8);
  }
}
