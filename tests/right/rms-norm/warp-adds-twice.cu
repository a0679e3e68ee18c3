// A warp for each row, with pairs. It adds again in place of reading the sums back, divides each
// square before adding it, and divides by the root.
// may be too slow

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstddef>

using Pair = __nv_bfloat162;

constexpr int kWarps = 4;

__global__ void norm_kernel(const Pair* x, const Pair* residual, const Pair* weight, Pair* sum,
                            Pair* y, int rows, int pairs, float epsilon) {
  const std::size_t row = blockIdx.x * kWarps + threadIdx.y;
  if (row >= rows) return;
  const auto sum_at = [&](int i) { return x[row * pairs + i] + residual[row * pairs + i]; };

  const float share = 0.5f / pairs;
  float mean = 0;
  for (int i = threadIdx.x; i < pairs; i += 32) {
    const float2 two = __bfloat1622float2(sum_at(i));
    mean += (two.x * two.x + two.y * two.y) * share;
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    mean += __shfl_down_sync(0xFFFFFFFF, mean, distance);
  }
  const float root = sqrtf(__shfl_sync(0xFFFFFFFF, mean, 0) + epsilon);

  for (int i = threadIdx.x; i < pairs; i += 32) {
    const Pair total = sum_at(i);
    const float2 gain = __bfloat1622float2(weight[i]);
    sum[row * pairs + i] = total;
    y[row * pairs + i] = __floats2bfloat162_rn(__low2float(total) * gain.x / root,
                                               __high2float(total) * gain.y / root);
  }
}

void add_rms_norm(const __nv_bfloat16* x, const __nv_bfloat16* residual,
                  const __nv_bfloat16* weight, __nv_bfloat16* sum, __nv_bfloat16* y, int rows,
                  int cols, float epsilon, cudaStream_t stream) {
  if (rows == 0) return;
  norm_kernel<<<(rows + kWarps - 1) / kWarps, dim3(32, kWarps), 0, stream>>>(
      reinterpret_cast<const Pair*>(x), reinterpret_cast<const Pair*>(residual),
      reinterpret_cast<const Pair*>(weight), reinterpret_cast<Pair*>(sum),
      reinterpret_cast<Pair*>(y), rows, cols / 2, epsilon);
}
