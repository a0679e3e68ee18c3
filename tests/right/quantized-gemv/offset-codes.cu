// A block for each row, and a word for each thread at a time. A code becomes the BF16 number
// 128 + code by its bits, and the excess of 136 is taken off afterwards.
// may be too slow

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

constexpr int kThreads = 64;

__global__ void gemv_kernel(const std::uint32_t* codes, const __nv_bfloat16* scales, const uint4* x,
                            __nv_bfloat16* y, int words) {
  __shared__ float parts[kThreads];
  float sum = 0;
  for (int w = threadIdx.x; w < words; w += kThreads) {
    const std::size_t at = std::size_t{blockIdx.x} * words + w;
    const std::uint32_t word = codes[at];
    const uint4 pack = x[w];
    float dot = 0;
    float plain = 0;
    for (int e = 0; e < 8; ++e) {
      const float element = reinterpret_cast<const __nv_bfloat16*>(&pack)[e];
      dot += float(__ushort_as_bfloat16(0x4300 | (word >> 4 * e & 15))) * element;
      plain += element;
    }
    const float scale = scales[at / 8];
    sum += scale * dot - scale * 136 * plain;
  }

  parts[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  float total = 0;
  for (const float part : parts) total += part;
  y[blockIdx.x] = total;
}

void quantized_gemv(const std::uint32_t* codes, const __nv_bfloat16* scales, const __nv_bfloat16* x,
                    __nv_bfloat16* y, int rows, int cols, cudaStream_t stream) {
  if (rows == 0) return;
  gemv_kernel<<<rows, kThreads, 0, stream>>>(codes, scales, reinterpret_cast<const uint4*>(x), y,
                                             cols / 8);
}
