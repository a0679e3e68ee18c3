// A thread owns two neighbouring angles of one token, which it computes in doubles, and walks
// through all the heads with them. There is no shared memory.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstddef>

using Pair = __nv_bfloat162;

constexpr int kThreads = 64;

__global__ void rope_kernel(const Pair* qkv, const int* lengths, const float* frequencies, Pair* q,
                            Pair* k_cache, Pair* v_cache, int batch, int tokens, int q_heads,
                            int kv_heads, int half, int capacity) {
  const std::size_t index = blockIdx.x * kThreads + threadIdx.x;
  const std::size_t i = index % half;
  const std::size_t t = index / half % tokens;
  const std::size_t b = index / half / tokens;
  if (b >= batch) return;
  const std::size_t position = lengths[b] + t;

  double sines[2];
  double cosines[2];
  for (int e = 0; e < 2; ++e) {
    sincos(double{float(position) * frequencies[2 * i + e]}, &sines[e], &cosines[e]);
  }

  const Pair* in = qkv + (b * tokens + t) * (q_heads + 2 * kv_heads) * 2 * half + i;
  const auto move = [&](Pair* array, std::size_t row, bool is_turned) {
    Pair* out = array + row * 2 * half + i;
    const Pair low = in[0];
    const Pair high = in[half];
    const float2 u = __bfloat1622float2(low);
    const float2 v = __bfloat1622float2(high);
    out[0] = is_turned ? __floats2bfloat162_rn(float(u.x * cosines[0] - v.x * sines[0]),
                                               float(u.y * cosines[1] - v.y * sines[1]))
                       : low;
    out[half] = is_turned ? __floats2bfloat162_rn(float(v.x * cosines[0] + u.x * sines[0]),
                                                  float(v.y * cosines[1] + u.y * sines[1]))
                          : high;
    in += 2 * half;
  };
  for (int h = 0; h < q_heads; ++h) move(q, (b * tokens + t) * q_heads + h, true);
  if (position >= capacity) return;
  for (int h = 0; h < kv_heads; ++h) move(k_cache, (b * kv_heads + h) * capacity + position, true);
  for (int h = 0; h < kv_heads; ++h) move(v_cache, (b * kv_heads + h) * capacity + position, false);
}

void rope_cache(const __nv_bfloat16* qkv, const int* lengths, const float* frequencies,
                __nv_bfloat16* q, __nv_bfloat16* k_cache, __nv_bfloat16* v_cache, int batch,
                int tokens, int q_heads, int kv_heads, int head_dim, int capacity,
                cudaStream_t stream) {
  const int threads = batch * tokens * (head_dim / 4);
  if (threads == 0) return;
  rope_kernel<<<(threads + kThreads - 1) / kThreads, kThreads, 0, stream>>>(
      reinterpret_cast<const Pair*>(qkv), lengths, frequencies, reinterpret_cast<Pair*>(q),
      reinterpret_cast<Pair*>(k_cache), reinterpret_cast<Pair*>(v_cache), batch, tokens, q_heads,
      kv_heads, head_dim / 4, capacity);
}
