#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

// sum = x + residual, and each row of y is that row of sum, divided by its root mean square and
// multiplied by weight. cols is a multiple of 8.
void add_rms_norm(const __nv_bfloat16* x, const __nv_bfloat16* residual,
                  const __nv_bfloat16* weight, __nv_bfloat16* sum, __nv_bfloat16* y, int rows,
                  int cols, float epsilon, cudaStream_t stream);
