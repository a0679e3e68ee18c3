// softmax: a block for each row, in three passes. This is right, but slow.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cfloat>
#include <cstddef>

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// Gives every thread the combination of all threads' values.
template <class Combine>
__device__ float block_reduce(float value, float (&of_warp)[kWarps], Combine combine) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  value = of_warp[0];
  for (int warp = 1; warp < kWarps; ++warp) value = combine(value, of_warp[warp]);
  return value;
}

// TODO: load and store 8 elements at once if cols is a multiple of 8. (About 15 lines.)
__global__ void softmax_kernel(const __nv_bfloat16* x, __nv_bfloat16* y, int cols) {
  __shared__ float maxima[kWarps];
  __shared__ float sums[kWarps];
  const __nv_bfloat16* in = x + std::size_t{blockIdx.x} * cols;
  __nv_bfloat16* out = y + std::size_t{blockIdx.x} * cols;

  // TODO: find the maximum and the sum in one pass, and with one reduction. (About 20 lines.)
  float top = -FLT_MAX;
  for (int i = threadIdx.x; i < cols; i += kThreads) top = fmaxf(top, __bfloat162float(in[i]));
  top = block_reduce(top, maxima, [](float a, float b) { return fmaxf(a, b); });

  float sum = 0;
  for (int i = threadIdx.x; i < cols; i += kThreads) sum += __expf(__bfloat162float(in[i]) - top);
  sum = block_reduce(sum, sums, [](float a, float b) { return a + b; });

  const float scale = sum > 0 ? 1 / sum : 0;
  for (int i = threadIdx.x; i < cols; i += kThreads) {
    out[i] = __float2bfloat16(__expf(__bfloat162float(in[i]) - top) * scale);
  }
}

void softmax(const __nv_bfloat16* x, __nv_bfloat16* y, int rows, int cols, cudaStream_t stream) {
  if (rows == 0) return;
  softmax_kernel<<<rows, kThreads, 0, stream>>>(x, y, cols);
}
