#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

#include <cstdint>

// y = W * x, where W is rows x cols and cols is a multiple of 64. A word of `codes` holds eight
// 4-bit codes, the first in its lowest bits, and W[r][c] = (code - 8) * scales[r][c / 64].
void quantized_gemv(const std::uint32_t* codes, const __nv_bfloat16* scales, const __nv_bfloat16* x,
                    __nv_bfloat16* y, int rows, int cols, cudaStream_t stream);
