// quantized-gemv: a warp for each row, whose lanes take 32 codes in one load and scale their sum.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

constexpr int kWarps = 4;
constexpr int kChunk = 32;  // codes in 16 bytes, which is half a group
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// The elements of x that belong to one word of codes.
struct alignas(16) Pack {
  __nv_bfloat16 at[8];
};

__device__ float dot(std::uint32_t word, Pack x) {
  float sum = 0;
  for (int e = 0; e < 8; ++e) {
    const int code = word >> 4 * e & 15;
    sum += float(code - 8) * float(x.at[e]);
  }
  return sum;
}

__global__ void gemv_kernel(const uint4* codes, const __nv_bfloat16* scales, const Pack* x,
                            __nv_bfloat16* y, int rows, int chunks) {
  const int lane = threadIdx.x % 32;
  const int row = blockIdx.x * kWarps + threadIdx.x / 32;
  if (row >= rows) return;  // a whole warp returns, so the shuffles below lack no lane
  const std::size_t start = static_cast<std::size_t>(row) * chunks;

  float sum = 0;
  for (int i = lane; i < chunks; i += 32) {
    const uint4 words = codes[start + i];
    const Pack* mine = x + 4 * i;
    const float unscaled = dot(words.x, mine[0]) + dot(words.y, mine[1]) + dot(words.z, mine[2]) +
                           dot(words.w, mine[3]);
    sum += unscaled * float(scales[(start + i) / 2]);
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
  gemv_kernel<<<blocks, 32 * kWarps, 0, stream>>>(reinterpret_cast<const uint4*>(codes), scales,
                                                  reinterpret_cast<const Pack*>(x), y, rows,
                                                  cols / kChunk);
}
