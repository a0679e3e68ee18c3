// rms-norm, tuned: the block is as large as the row needs, each thread starts all its loads at
// once, and the sums wait for the scale in registers.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstddef>

constexpr int kHeldPacks = 2;  // by each thread
constexpr int kPairs = 4;      // in a pack
constexpr int kMostThreads = 16384 / (kHeldPacks * 2 * kPairs);
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// As a uint4 it is copied by one instruction, whatever __nv_bfloat162's own copying does.
using Pack = uint4;

__device__ __nv_bfloat162& pair_of(Pack& pack, int index) {
  return reinterpret_cast<__nv_bfloat162*>(&pack)[index];
}

__device__ float warp_sum(float value) {
  for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  return value;
}

// Gives every thread the sum of all threads' values.
__device__ float block_sum(float value) {
  __shared__ float of_warp[kMostThreads / 32];
  const unsigned lane = threadIdx.x % 32;
  value = warp_sum(value);
  if (lane == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(lane < blockDim.x / 32 ? of_warp[lane] : 0);
}

__global__ void __launch_bounds__(kMostThreads)
    add_norm_kernel(const Pack* __restrict__ x, const Pack* __restrict__ residual,
                    const Pack* __restrict__ weight, Pack* __restrict__ sum, Pack* __restrict__ y,
                    int packs, float epsilon) {
  const std::size_t start = std::size_t{blockIdx.x} * packs;

  // Beyond the row's end they stay zeros, which add nothing to the squares.
  Pack added[kHeldPacks] = {};
  Pack total[kHeldPacks] = {};
#pragma unroll
  for (int j = 0; j < kHeldPacks; ++j) {
    const int i = j * blockDim.x + threadIdx.x;
    if (i < packs) {
      added[j] = x[start + i];
      total[j] = residual[start + i];
    }
  }

  float squares = 0;
#pragma unroll
  for (int j = 0; j < kHeldPacks; ++j) {
    for (int p = 0; p < kPairs; ++p) {
      pair_of(total[j], p) = __hadd2(pair_of(total[j], p), pair_of(added[j], p));
      const float2 two = __bfloat1622float2(pair_of(total[j], p));
      squares += two.x * two.x + two.y * two.y;
    }
    const int i = j * blockDim.x + threadIdx.x;
    if (i < packs) sum[start + i] = total[j];
  }

  const float scale = rsqrtf(block_sum(squares) / float(packs * 2 * kPairs) + epsilon);
#pragma unroll
  for (int j = 0; j < kHeldPacks; ++j) {
    const int i = j * blockDim.x + threadIdx.x;
    if (i >= packs) break;
    Pack gains = weight[i];
    for (int p = 0; p < kPairs; ++p) {
      const float2 two = __bfloat1622float2(pair_of(total[j], p));
      const float2 gain = __bfloat1622float2(pair_of(gains, p));
      pair_of(total[j], p) = __floats2bfloat162_rn(two.x * scale * gain.x, two.y * scale * gain.y);
    }
    y[start + i] = total[j];
  }
}

void add_rms_norm(const __nv_bfloat16* x, const __nv_bfloat16* residual,
                  const __nv_bfloat16* weight, __nv_bfloat16* sum, __nv_bfloat16* y, int rows,
                  int cols, float epsilon, cudaStream_t stream) {
  if (rows == 0) return;
  constexpr int kHeldByWarp = 32 * kHeldPacks;
  const int packs = cols / (2 * kPairs);
  const int threads = (packs + kHeldByWarp - 1) / kHeldByWarp * 32;
  add_norm_kernel<<<rows, threads, 0, stream>>>(
      reinterpret_cast<const Pack*>(x), reinterpret_cast<const Pack*>(residual),
      reinterpret_cast<const Pack*>(weight), reinterpret_cast<Pack*>(sum),
      reinterpret_cast<Pack*>(y), packs, epsilon);
}
