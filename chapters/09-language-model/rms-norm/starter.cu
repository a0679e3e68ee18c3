// rms-norm: one kernel adds, and another normalises. This is right, but slow.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstddef>

constexpr int kThreads = 256;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// Gives every thread the sum of all threads' values.
__device__ float block_sum(float value) {
  __shared__ float of_warp[kThreads / 32];
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  float total = 0;
  for (const float part : of_warp) total += part;
  return total;
}

__global__ void add_kernel(const __nv_bfloat16* x, const __nv_bfloat16* residual,
                           __nv_bfloat16* sum, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i < count) sum[i] = __float2bfloat16(float(x[i]) + float(residual[i]));
}

// TODO: do the addition here too, and load and store 8 elements at once. (About 20 lines.)
__global__ void norm_kernel(const __nv_bfloat16* sum, const __nv_bfloat16* weight, __nv_bfloat16* y,
                            int cols, float epsilon) {
  const std::size_t start = std::size_t{blockIdx.x} * cols;
  float squares = 0;
  for (int i = threadIdx.x; i < cols; i += kThreads) {
    const float value = sum[start + i];
    squares += value * value;
  }

  const float scale = rsqrtf(block_sum(squares) / cols + epsilon);
  for (int i = threadIdx.x; i < cols; i += kThreads) {
    y[start + i] = __float2bfloat16(float(sum[start + i]) * scale * float(weight[i]));
  }
}

void add_rms_norm(const __nv_bfloat16* x, const __nv_bfloat16* residual,
                  const __nv_bfloat16* weight, __nv_bfloat16* sum, __nv_bfloat16* y, int rows,
                  int cols, float epsilon, cudaStream_t stream) {
  if (rows == 0) return;
  const std::size_t count = static_cast<std::size_t>(rows) * cols;
  add_kernel<<<(count + kThreads - 1) / kThreads, kThreads, 0, stream>>>(x, residual, sum, count);
  norm_kernel<<<rows, kThreads, 0, stream>>>(sum, weight, y, cols, epsilon);
}
