// sample-token: a block for each row, which finds the best tokens one by one. This is right, but
// slow.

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

__global__ void __launch_bounds__(kThreads)
    sample_kernel(const __nv_bfloat16* logits, const float* uniform, int* tokens, int vocabulary,
                  Settings settings) {
  __shared__ Key best[kThreads];
  const __nv_bfloat16* row = logits + std::size_t{blockIdx.x} * vocabulary;

  // TODO: fill `best` in a few passes over the row, however large top_k is. (About 60 lines.)
  best[threadIdx.x] = 0;
  __syncthreads();
  for (int rank = 0; rank < settings.top_k; ++rank) {
    const Key previous = rank == 0 ? ~Key{0} : best[rank - 1];
    Key next = 0;
    for (int i = threadIdx.x; i < vocabulary; i += kThreads) {
      const Key key = key_of(row[i], i);
      if (key < previous) next = max(next, key);
    }
    for (int distance = 16; distance > 0; distance /= 2) {
      next = max(next, __shfl_xor_sync(kAllLanes, next, distance));
    }
    if (threadIdx.x % 32 == 0) atomicMax(&best[rank], next);
    __syncthreads();
  }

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
