#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

// Causal attention of `tokens` new tokens, which follow `past` earlier ones.
//   q, out         [batch][tokens][heads][head_dim]
//   keys, values   [batch][kv_heads][capacity][head_dim], filled up to past + tokens
void flash_attention(const __nv_bfloat16* q, const __nv_bfloat16* keys, const __nv_bfloat16* values,
                     __nv_bfloat16* out, int batch, int tokens, int past, int heads, int kv_heads,
                     int head_dim, int capacity, cudaStream_t stream);
