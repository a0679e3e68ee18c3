// A warp for each row, which rescales at every element and works with powers of two. It loads
// pairs where the rows are aligned for them.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>
#include <cstddef>

constexpr int kWarps = 4;
constexpr float kLog2E = 1.44269504f;

struct Running {
  float max = -INFINITY;
  float sum = 0;

  __device__ void add(float exponent, float weight) {
    if (exponent == -INFINITY) return;
    if (exponent > max) {
      sum = sum * exp2f(max - exponent) + weight;
      max = exponent;
    } else {
      sum += weight * exp2f(exponent - max);
    }
  }
  __device__ float share(float score) const {
    return score == -INFINITY ? 0 : exp2f(score * kLog2E - max) / sum;
  }
};

__global__ void softmax_kernel(const __nv_bfloat16* x, __nv_bfloat16* y, int rows, int cols) {
  const std::size_t row = blockIdx.x * kWarps + threadIdx.y;
  if (row >= rows) return;
  x += row * cols;
  y += row * cols;
  const int pairs = cols % 2 == 0 ? cols / 2 : 0;

  Running all;
  for (int i = threadIdx.x; i < pairs; i += 32) {
    const __nv_bfloat162 two = reinterpret_cast<const __nv_bfloat162*>(x)[i];
    all.add(__low2float(two) * kLog2E, 1);
    all.add(__high2float(two) * kLog2E, 1);
  }
  for (int i = 2 * pairs + threadIdx.x; i < cols; i += 32) all.add(float(x[i]) * kLog2E, 1);
  for (int distance = 1; distance < 32; distance *= 2) {
    const float max = __shfl_xor_sync(0xFFFFFFFF, all.max, distance);
    all.add(max, __shfl_xor_sync(0xFFFFFFFF, all.sum, distance));
  }

  for (int i = threadIdx.x; i < pairs; i += 32) {
    const __nv_bfloat162 two = reinterpret_cast<const __nv_bfloat162*>(x)[i];
    reinterpret_cast<__nv_bfloat162*>(y)[i] =
        __floats2bfloat162_rn(all.share(__low2float(two)), all.share(__high2float(two)));
  }
  for (int i = 2 * pairs + threadIdx.x; i < cols; i += 32) y[i] = all.share(x[i]);
}

void softmax(const __nv_bfloat16* x, __nv_bfloat16* y, int rows, int cols, cudaStream_t stream) {
  if (rows == 0) return;
  softmax_kernel<<<(rows + kWarps - 1) / kWarps, dim3(32, kWarps), 0, stream>>>(x, y, rows, cols);
}
