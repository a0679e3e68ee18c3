// No producer: a single warpgroup loads for itself, into three stages with the swizzle of 64 bytes.
// It computes the transpose of its tile, with b as the first factor.

#include "hopper_intrinsics.cuh"

constexpr int kRows = 128;
constexpr int kCols = 128;
constexpr int kDepth = 32;
constexpr int kStages = 3;

struct Stage {
  Bf16 a[kRows * kDepth];
  Bf16 b[kCols * kDepth];
};

__device__ std::uint64_t descriptor(const Bf16* start) {
  constexpr std::uint64_t kFixed = 2ULL << 62 | (512ULL >> 4) << 32 | 1ULL << 16;
  return kFixed | (shared_address(start) >> 4 & 0x3FFF);
}

__global__ void transposed_product(const __grid_constant__ CUtensorMap a,
                                   const __grid_constant__ CUtensorMap b, Bf16* c, int m, int n,
                                   int k) {
  extern __shared__ __align__(512) Stage stages[];
  auto* landed = reinterpret_cast<Barrier*>(stages + kStages);
  const int top = (blockIdx.z * gridDim.x + blockIdx.x) * kRows;  // z numbers bands of tiles
  const int left = blockIdx.y * kCols;
  if (top >= m) return;
  const auto fetch = [&](int step) {
    if (threadIdx.x != 0 || step * kDepth >= k) return;
    arrive_and_expect(&landed[step % kStages], sizeof(Stage));
    load_box(stages[step % kStages].a, &a, step * kDepth, top, &landed[step % kStages]);
    load_box(stages[step % kStages].b, &b, step * kDepth, left, &landed[step % kStages]);
  };
  if (threadIdx.x < kStages) make_barrier(&landed[threadIdx.x], 1);
  __syncthreads();

  float sums[2][kRows / 2] = {};  // for each half of the tile of b
  for (int step = 0; step < kStages - 1; ++step) fetch(step);
  for (int step = 0; step * kDepth < k; ++step) {
    fetch(step + kStages - 1);
    wait_for(&landed[step % kStages], step / kStages);
    const Stage& stage = stages[step % kStages];
    begin_products();
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const Bf16* rows = stage.b + half * 64 * kDepth;
      start_product(sums[half], descriptor(rows + 16), descriptor(stage.a + 16));
      start_product(sums[half], descriptor(rows), descriptor(stage.a));
    }
    commit_products();
    wait_for_products<0>(sums[0]);
    wait_for_products<0>(sums[1]);
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    const int col =
        left + i / 64 * 64 + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + i / 2 % 2 * 8;
    const int row = top + i % 64 / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
    if (row < m && col < n) c[row * n + col] = __float2bfloat16(sums[i / 64][i % 64]);
  }
}

void gemm_bf16(const Bf16* a, const Bf16* b, Bf16* c, int m, int n, int k, cudaStream_t stream) {
  constexpr int kBand = 16;
  const dim3 grid(kBand, (n - 1) / kCols + 1, (m - 1) / (kBand * kRows) + 1);
  constexpr int kBytes = kStages * (sizeof(Stage) + sizeof(Barrier));
  cudaFuncSetAttribute(transposed_product, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes);
  transposed_product<<<grid, kWarpgroup, kBytes, stream>>>(
      map_matrix(a, m, k, kRows, kDepth, CU_TENSOR_MAP_SWIZZLE_64B),
      map_matrix(b, n, k, kCols, kDepth, CU_TENSOR_MAP_SWIZZLE_64B), c, m, n, k);
}
