#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

// out = silu(x * transpose(gate)) * (x * transpose(up)), element by element. All are row-major:
// x is m x k, gate and up are n x k, and out is m x n. n and k are multiples of 8.
void swiglu(const __nv_bfloat16* x, const __nv_bfloat16* gate, const __nv_bfloat16* up,
            __nv_bfloat16* out, int m, int n, int k, cudaStream_t stream);
