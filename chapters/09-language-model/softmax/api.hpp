#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

// Each row of y is the softmax of that row of x. An entry of minus infinity is masked, and gets 0.
void softmax(const __nv_bfloat16* x, __nv_bfloat16* y, int rows, int cols, cudaStream_t stream);
