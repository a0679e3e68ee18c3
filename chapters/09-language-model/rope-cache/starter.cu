// rope-cache: a launch each for queries, keys and values, with a thread for each pair of elements.
// This is right, but slow.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstddef>

constexpr int kThreads = 256;

// The queries, the keys or the values.
struct Part {
  int first_head;  // among a token's heads in qkv
  int heads;
  __nv_bfloat16* out;
  bool is_cached;
  bool is_turned;
};

// TODO: handle all of a token's heads in one launch, compute each sine and cosine once, and load
// and store 8 elements at once. (About 40 lines.)
__global__ void part_kernel(const __nv_bfloat16* qkv, const int* lengths, const float* frequencies,
                            Part part, int tokens, int all_heads, int head_dim, int capacity) {
  const int half = head_dim / 2;
  const int pair = blockIdx.y * kThreads + threadIdx.x;
  const int head = pair / half;
  const int i = pair % half;
  const std::size_t sequence = blockIdx.x / tokens;
  const int position = lengths[sequence] + blockIdx.x % tokens;
  if (head >= part.heads || (part.is_cached && position >= capacity)) return;

  const __nv_bfloat16* in =
      qkv + (std::size_t{blockIdx.x} * all_heads + part.first_head + head) * head_dim;
  const std::size_t slot = part.is_cached ? (sequence * part.heads + head) * capacity + position
                                          : std::size_t{blockIdx.x} * part.heads + head;
  __nv_bfloat16* out = part.out + slot * head_dim;
  const float low = in[i];
  const float high = in[half + i];
  float sine = 0;
  float cosine = 1;
  if (part.is_turned) sincosf(float(position) * frequencies[i], &sine, &cosine);
  out[i] = __float2bfloat16(low * cosine - high * sine);
  out[half + i] = __float2bfloat16(high * cosine + low * sine);
}

void rope_cache(const __nv_bfloat16* qkv, const int* lengths, const float* frequencies,
                __nv_bfloat16* q, __nv_bfloat16* k_cache, __nv_bfloat16* v_cache, int batch,
                int tokens, int q_heads, int kv_heads, int head_dim, int capacity,
                cudaStream_t stream) {
  if (batch == 0 || tokens == 0) return;
  const Part parts[] = {{0, q_heads, q, false, true},
                        {q_heads, kv_heads, k_cache, true, true},
                        {q_heads + kv_heads, kv_heads, v_cache, true, false}};
  for (const Part& part : parts) {
    const dim3 grid(batch * tokens, (part.heads * head_dim / 2 + kThreads - 1) / kThreads);
    part_kernel<<<grid, kThreads, 0, stream>>>(qkv, lengths, frequencies, part, tokens,
                                               q_heads + 2 * kv_heads, head_dim, capacity);
  }
}
