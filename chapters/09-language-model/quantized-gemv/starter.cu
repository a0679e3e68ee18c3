// quantized-gemv: a warp for each row, whose lanes take one weight at a time. This is right, but
// slow.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

constexpr int kWarps = 4;
constexpr int kGroup = 64;  // weights with one scale
constexpr unsigned kAllLanes = 0xFFFFFFFF;

__global__ void gemv_kernel(const std::uint32_t* codes, const __nv_bfloat16* scales,
                            const __nv_bfloat16* x, __nv_bfloat16* y, int rows, int cols) {
  const int lane = threadIdx.x % 32;
  const int row = blockIdx.x * kWarps + threadIdx.x / 32;
  if (row >= rows) return;
  const std::uint32_t* row_codes = codes + static_cast<std::size_t>(row) * (cols / 8);
  const __nv_bfloat16* row_scales = scales + static_cast<std::size_t>(row) * (cols / kGroup);

  // TODO: let a lane load 32 codes at once, and scale their sum once. (About 20 lines.)
  float sum = 0;
  for (int c = lane; c < cols; c += 32) {
    const int code = row_codes[c / 8] >> 4 * (c % 8) & 15;
    sum += float(code - 8) * float(row_scales[c / kGroup]) * float(x[c]);
  }

  for (int distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(kAllLanes, sum, distance);
  }
  if (lane == 0) y[row] = __float2bfloat16(sum);
}

void quantized_gemv(const std::uint32_t* codes, const __nv_bfloat16* scales, const __nv_bfloat16* x,
                    __nv_bfloat16* y, int rows, int cols, cudaStream_t stream) {
  if (rows == 0) return;
  const int blocks = (rows + kWarps - 1) / kWarps;
  gemv_kernel<<<blocks, 32 * kWarps, 0, stream>>>(codes, scales, x, y, rows, cols);
}
