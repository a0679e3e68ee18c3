// sample-token, tuned: each thread finds its own largest logit. At least top_k logits reach the
// top_k-th largest of those, and seldom many more, so it serves as the floor without a histogram.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstddef>

constexpr int kThreads = 1024;  // also the largest top_k
constexpr int kRoom = 2048;     // for candidates

// A larger key comes earlier in the ranking, and no two are equal. It has 16 bits that rise with
// the logit, above 24 that fall with the token's index.
using Key = unsigned long long;
constexpr int kIndexBits = 24;
constexpr unsigned kIndexMask = (1U << kIndexBits) - 1;

__device__ Key key_of(float logit, int token) {
  const unsigned bits = __float_as_uint(logit + 0.0f) >> 16;  // the sum turns -0 into 0
  const unsigned rising = bits & 0x8000 ? bits ^ 0xFFFF : bits | 0x8000;
  return Key{rising} << kIndexBits | (kIndexMask - token);
}

__device__ int token_of(Key key) { return kIndexMask - (key & kIndexMask); }

struct Settings {
  float temperature;
  int top_k;
  float top_p;
};

// Draws one of the top_k tokens in `best`, which is sorted. The whole block calls it.
__device__ void draw(const __nv_bfloat16* row, const Key* best, Settings settings, float uniform,
                     int* token) {
  __shared__ float weights[kThreads];
  if (threadIdx.x < settings.top_k) {
    const float lead = float(row[token_of(best[0])]) - float(row[token_of(best[threadIdx.x])]);
    weights[threadIdx.x] = __expf(-lead / settings.temperature);
  }
  __syncthreads();
  if (threadIdx.x != 0) return;

  // All three loops add in the same order, so each reaches the sum of the one before it exactly.
  float total = 0;
  for (int i = 0; i < settings.top_k; ++i) total += weights[i];
  float kept = weights[0];
  for (int i = 1; kept < settings.top_p * total; ++i) kept += weights[i];
  int rank = 0;
  for (float sum = weights[0]; sum <= uniform * kept;) sum += weights[++rank];
  *token = token_of(best[rank]);
}

// Neighbouring logits that one instruction loads.
template <int kWidth>
struct alignas(2 * kWidth) Pack {
  __nv_bfloat16 at[kWidth];

  __device__ float largest() const {
    float top = at[0];
    for (const float logit : at) top = fmaxf(top, logit);
    return top;
  }
};

// The lowest key that the top_k-th largest of the threads' logits can have. It is built from the
// highest bit down, and a bit stays if enough threads still reach it.
__device__ Key floor_from_maxima(float largest, int top_k) {
  const Key mine = key_of(largest, 0);
  Key floor = 0;
  for (int bit = 15; bit >= 0; --bit) {
    const Key raised = floor | Key{1} << (kIndexBits + bit);
    if (__syncthreads_count(mine >= raised) >= top_k) floor = raised;
  }
  return floor;
}

// Returns how many keys reach the floor, and stores them if there is room for all.
template <int kWidth>
__device__ int gather(const Pack<kWidth>* row, int packs, Key floor, Key* candidates) {
  __shared__ int count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
#pragma unroll 2
  for (int i = threadIdx.x; i < packs; i += kThreads) {
    const Pack<kWidth> pack = row[i];
    if (key_of(pack.largest(), 0) < floor) continue;
#pragma unroll
    for (int e = 0; e < kWidth; ++e) {
      const Key key = key_of(pack.at[e], i * kWidth + e);
      if (key < floor) continue;
      const int slot = atomicAdd(&count, 1);
      if (slot < kRoom) candidates[slot] = key;
    }
  }
  __syncthreads();
  const int found = count;
  __syncthreads();  // before the next call clears it
  return found;
}

template <int kWidth>
__global__ void __launch_bounds__(kThreads, 1)
    sample_kernel(const __nv_bfloat16* __restrict__ logits, const float* __restrict__ uniform,
                  int* __restrict__ tokens, int vocabulary, Settings settings) {
  __shared__ Key candidates[kRoom];
  __shared__ Key best[kRoom];
  const __nv_bfloat16* row = logits + std::size_t{blockIdx.x} * vocabulary;
  const auto* packed = reinterpret_cast<const Pack<kWidth>*>(row);
  const int packs = vocabulary / kWidth;
  const float random = uniform[blockIdx.x];

  float largest = -INFINITY;
#pragma unroll 6
  for (int i = threadIdx.x; i < packs; i += kThreads) {
    const Pack<kWidth> pack = packed[i];
    largest = fmaxf(largest, pack.largest());
  }

  // Masked tokens are left out, even if fewer than top_k remain.
  Key floor = max(floor_from_maxima(largest, settings.top_k), key_of(-INFINITY, 0) + 1);
  int count = gather(packed, packs, floor, candidates);
  settings.top_k = min(settings.top_k, count);

  // Many ties, or a top_k near its limit, leave too many. A bisection then raises the floor.
  for (Key too_high = Key{1} << (16 + kIndexBits); count > kRoom;) {
    const Key middle = (floor + too_high) / 2;
    const int found = gather(packed, packs, middle, candidates);
    if (found < settings.top_k) {
      too_high = middle;
    } else {
      floor = middle;
      count = found;
    }
  }

  for (int c = threadIdx.x; c < count; c += kThreads) {
    const Key mine = candidates[c];
    int rank = 0;
    for (int i = 0; i < count; ++i) rank += candidates[i] > mine ? 1 : 0;
    best[rank] = mine;
  }
  __syncthreads();

  draw(row, best, settings, random, &tokens[blockIdx.x]);
}

void sample_token(const __nv_bfloat16* logits, const float* uniform, int* tokens, int batch,
                  int vocabulary, float temperature, int top_k, float top_p, cudaStream_t stream) {
  if (batch == 0) return;
  const Settings settings = temperature == 0
                                ? Settings{1, 1, 1}
                                : Settings{temperature, std::min(top_k, vocabulary), top_p};
  // Only then does every row start at a multiple of 16 bytes.
  const auto kernel = vocabulary % 8 == 0 ? sample_kernel<8> : sample_kernel<1>;
  kernel<<<batch, kThreads, 0, stream>>>(logits, uniform, tokens, vocabulary, settings);
}
