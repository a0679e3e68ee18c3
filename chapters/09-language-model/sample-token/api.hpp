#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

// Draws tokens[b] from row b of logits, with uniform[b] as the random number. Only the top_k most
// likely tokens take part, and of those the fewest that have the share top_p of their weight.
void sample_token(const __nv_bfloat16* logits, const float* uniform, int* tokens, int batch,
                  int vocabulary, float temperature, int top_k, float top_p, cudaStream_t stream);
