#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

// Turns the query and key heads of each token by its position, and puts its keys and values into
// the caches. Token t of sequence b has the position lengths[b] + t.
//   qkv               [batch][tokens][q_heads + 2 * kv_heads][head_dim]
//   q                 [batch][tokens][q_heads][head_dim]
//   k_cache, v_cache  [batch][kv_heads][capacity][head_dim]
void rope_cache(const __nv_bfloat16* qkv, const int* lengths, const float* frequencies,
                __nv_bfloat16* q, __nv_bfloat16* k_cache, __nv_bfloat16* v_cache, int batch,
                int tokens, int q_heads, int kv_heads, int head_dim, int capacity,
                cudaStream_t stream);
