// rms-norm: a block for each row adds and squares in one loop, and scales in a second.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstddef>

constexpr int kThreads = 256;
constexpr int kWidth = 8;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

struct alignas(16) Pack {
  __nv_bfloat16 at[kWidth];
};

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

__global__ void add_norm_kernel(const Pack* x, const Pack* residual, const Pack* weight, Pack* sum,
                                Pack* y, int cols, float epsilon) {
  const int packs = cols / kWidth;
  const std::size_t start = std::size_t{blockIdx.x} * packs;

  float squares = 0;
  for (int i = threadIdx.x; i < packs; i += kThreads) {
    const Pack added = x[start + i];
    Pack total = residual[start + i];
    for (int e = 0; e < kWidth; ++e) {
      total.at[e] = __float2bfloat16(float(total.at[e]) + float(added.at[e]));
      const float value = total.at[e];
      squares += value * value;
    }
    sum[start + i] = total;
  }

  // Each thread reads back the packs that it has just stored, so they come from a cache.
  const float scale = rsqrtf(block_sum(squares) / cols + epsilon);
  for (int i = threadIdx.x; i < packs; i += kThreads) {
    const Pack gain = weight[i];
    Pack pack = sum[start + i];
    for (int e = 0; e < kWidth; ++e) {
      pack.at[e] = __float2bfloat16(float(pack.at[e]) * scale * float(gain.at[e]));
    }
    y[start + i] = pack;
  }
}

void add_rms_norm(const __nv_bfloat16* x, const __nv_bfloat16* residual,
                  const __nv_bfloat16* weight, __nv_bfloat16* sum, __nv_bfloat16* y, int rows,
                  int cols, float epsilon, cudaStream_t stream) {
  if (rows == 0) return;
  add_norm_kernel<<<rows, kThreads, 0, stream>>>(
      reinterpret_cast<const Pack*>(x), reinterpret_cast<const Pack*>(residual),
      reinterpret_cast<const Pack*>(weight), reinterpret_cast<Pack*>(sum),
      reinterpret_cast<Pack*>(y), cols, epsilon);
}
