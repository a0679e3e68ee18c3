#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

// `scratch` has room for this many partial results of each query, of head_dim + 2 floats each.
constexpr int kMostSplits = 256;

// Attention of one new token in each sequence, over the first lengths[b] slots of its caches.
//   q, out         [batch][heads][head_dim]
//   keys, values   [batch][kv_heads][capacity][head_dim]
void decode_attention(const __nv_bfloat16* q, const __nv_bfloat16* keys,
                      const __nv_bfloat16* values, const int* lengths, __nv_bfloat16* out,
                      float* scratch, int batch, int heads, int kv_heads, int head_dim,
                      int capacity, cudaStream_t stream);
