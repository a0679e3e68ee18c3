// sample-token: a block for each row. A radix select leaves few enough tokens to sort them in
// shared memory.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>

constexpr int kThreads = 1024;  // also the largest top_k
constexpr unsigned kAllLanes = 0xFFFFFFFF;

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

// The sum of this thread's value and those of all threads before it.
__device__ int block_scan(int value) {
  __shared__ int of_warp[kThreads / 32];
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;
  for (int distance = 1; distance < 32; distance *= 2) {
    const int earlier = __shfl_up_sync(kAllLanes, value, distance);
    if (lane >= distance) value += earlier;
  }
  if (lane == 31) of_warp[warp] = value;
  __syncthreads();
  for (int w = 0; w < warp; ++w) value += of_warp[w];
  return value;
}

// A key such that at least top_k of the row's keys are as large, and at most kThreads.
__device__ Key find_floor(const __nv_bfloat16* row, int vocabulary, int top_k) {
  constexpr int kDigitBits = 10;  // a bin for each thread
  struct Progress {
    Key floor;       // its digits so far, and then zeros
    int above;       // keys that are larger in those digits
    int candidates;  // those, and the keys that are equal in those digits
  };
  __shared__ int counts[kThreads];
  __shared__ Progress chosen;
  const int digit = kThreads - 1 - threadIdx.x;  // so that the scan starts at the highest

  Progress now{0, 0, vocabulary};
  for (int shift = 16 + kIndexBits - kDigitBits; now.candidates > kThreads; shift -= kDigitBits) {
    counts[digit] = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < vocabulary; i += kThreads) {
      // This is a digit only if the key agrees with the floor in all higher ones.
      const Key bin = (key_of(row[i], i) ^ now.floor) >> shift;
      if (bin < kThreads) atomicAdd(&counts[bin], 1);
    }
    __syncthreads();

    const int reached = now.above + block_scan(counts[digit]);
    const int before = reached - counts[digit];
    if (before < top_k && top_k <= reached) {
      chosen = {now.floor | static_cast<Key>(digit) << shift, before, reached};
    }
    __syncthreads();
    now = chosen;
  }
  return now.floor;
}

__global__ void __launch_bounds__(kThreads)
    sample_kernel(const __nv_bfloat16* logits, const float* uniform, int* tokens, int vocabulary,
                  Settings settings) {
  __shared__ Key candidates[kThreads];
  __shared__ Key best[kThreads];
  __shared__ int count;
  const __nv_bfloat16* row = logits + std::size_t{blockIdx.x} * vocabulary;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();

  const Key floor = find_floor(row, vocabulary, settings.top_k);
  for (int i = threadIdx.x; i < vocabulary; i += kThreads) {
    const Key key = key_of(row[i], i);
    if (key >= floor) candidates[atomicAdd(&count, 1)] = key;
  }
  __syncthreads();

  // The candidates came in no fixed order, but their ranks do not depend on that.
  if (threadIdx.x < count) {
    const Key mine = candidates[threadIdx.x];
    int rank = 0;
    for (int i = 0; i < count; ++i) rank += candidates[i] > mine ? 1 : 0;
    best[rank] = mine;
  }
  __syncthreads();

  draw(row, best, settings, uniform[blockIdx.x], &tokens[blockIdx.x]);
}

void sample_token(const __nv_bfloat16* logits, const float* uniform, int* tokens, int batch,
                  int vocabulary, float temperature, int top_k, float top_p, cudaStream_t stream) {
  if (batch == 0) return;
  const Settings settings = temperature == 0
                                ? Settings{1, 1, 1}
                                : Settings{temperature, std::min(top_k, vocabulary), top_p};
  sample_kernel<<<batch, kThreads, 0, stream>>>(logits, uniform, tokens, vocabulary, settings);
}
