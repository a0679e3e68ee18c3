// rope-cache: a block for each token computes its sines and cosines once, and then moves all its
// heads, 16 bytes at a time.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstddef>

constexpr int kThreads = 128;
constexpr int kWidth = 8;
constexpr int kMostPairs = 256 / 2;
static_assert(kThreads >= kMostPairs, "a thread computes one angle at most");

struct alignas(16) Pack {
  __nv_bfloat16 at[kWidth];
};

struct Sizes {
  int tokens;
  int q_heads;
  int kv_heads;
  int packs;  // in a head
  int capacity;
};

__global__ void rope_kernel(const Pack* qkv, const int* lengths, const float* frequencies, Pack* q,
                            Pack* k_cache, Pack* v_cache, Sizes sizes) {
  const auto [tokens, q_heads, kv_heads, packs, capacity] = sizes;
  const int half = packs / 2;
  const std::size_t sequence = blockIdx.x / tokens;
  const int token = blockIdx.x % tokens;
  const int position = lengths[sequence] + token;

  // By element and then by pack, so that neighbouring lanes will read neighbouring words.
  __shared__ float2 turn[kWidth][kMostPairs / kWidth];
  if (threadIdx.x < half * kWidth) {
    float2& mine = turn[threadIdx.x % kWidth][threadIdx.x / kWidth];
    sincosf(float(position) * frequencies[threadIdx.x], &mine.y, &mine.x);
  }
  __syncthreads();

  const int all_heads = q_heads + 2 * kv_heads;
  const int wanted_heads = position < capacity ? all_heads : q_heads;
  const Pack* in = qkv + std::size_t{blockIdx.x} * all_heads * packs;

  // An item is 8 pairs: a pack of a head's first half, and its partner in the second.
  for (int item = threadIdx.x; item < wanted_heads * half; item += kThreads) {
    const int head = item / half;
    const int i = item % half;
    Pack low = in[head * packs + i];
    Pack high = in[head * packs + half + i];

    const bool is_value = head >= q_heads + kv_heads;
    if (!is_value) {
      for (int e = 0; e < kWidth; ++e) {
        const auto [cosine, sine] = turn[e][i];
        const float a = low.at[e];
        const float b = high.at[e];
        low.at[e] = __float2bfloat16(a * cosine - b * sine);
        high.at[e] = __float2bfloat16(b * cosine + a * sine);
      }
    }

    Pack* out = q + (std::size_t{blockIdx.x} * q_heads + head) * packs;
    if (head >= q_heads) {
      const int kv_head = head - q_heads - (is_value ? kv_heads : 0);
      const std::size_t slot = (sequence * kv_heads + kv_head) * capacity + position;
      out = (is_value ? v_cache : k_cache) + slot * packs;
    }
    out[i] = low;
    out[half + i] = high;
  }
}

void rope_cache(const __nv_bfloat16* qkv, const int* lengths, const float* frequencies,
                __nv_bfloat16* q, __nv_bfloat16* k_cache, __nv_bfloat16* v_cache, int batch,
                int tokens, int q_heads, int kv_heads, int head_dim, int capacity,
                cudaStream_t stream) {
  if (batch == 0 || tokens == 0) return;
  rope_kernel<<<batch * tokens, kThreads, 0, stream>>>(
      reinterpret_cast<const Pack*>(qkv), lengths, frequencies, reinterpret_cast<Pack*>(q),
      reinterpret_cast<Pack*>(k_cache), reinterpret_cast<Pack*>(v_cache),
      {tokens, q_heads, kv_heads, head_dim / kWidth, capacity});
}
