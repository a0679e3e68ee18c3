// Right, but the producer copies and swizzles the tiles of b itself.
// expect: efficiency: Leave the loading of both a and b

#include "hopper_intrinsics.cuh"

constexpr int kTile = 128;    // a block computes kTile x kTile elements of c
constexpr int kDepth = 64;    // and takes this much of k at a time: rows of 128 bytes
constexpr int kOwnRows = 64;  // a warpgroup's share of the tile
constexpr int kStages = 4;
constexpr int kConsumerThreads = kTile / kOwnRows * kWarpgroup;
constexpr int kThreads = kConsumerThreads + 32;  // the last warp is the producer

struct Stage {
  Bf16 a[kTile][kDepth];
  Bf16 b[kTile][kDepth];
};

struct Ring {
  Stage stages[kStages];
  Barrier full[kStages];   // a phase ends when the stage's tiles have landed
  Barrier empty[kStages];  // and here when every consumer warp has finished with them
};

// The descriptor of the part of a tile that starts at `first`, in a row that is a multiple of 8.
__device__ std::uint64_t describe(const Bf16* first) {
  constexpr std::uint64_t kEightRows = sizeof(Bf16[8][kDepth]);
  constexpr std::uint64_t kSwizzle128 = 1;
  return (shared_address(first) & 0x3FFFF) / 16 | kEightRows / 16 << 32 | kSwizzle128 << 62;
}

// A warp runs this.
__device__ void produce(Ring& ring, const CUtensorMap* a, const Bf16* b, int n, int k, int top,
                        int left, int steps) {
  const int lane = threadIdx.x % 32;
  for (int step = 0; step < steps; ++step) {
    const int slot = step % kStages;
    wait_for(&ring.empty[slot], step / kStages - 1);
    for (int y = lane / 8; y < kTile; y += 4) {
      const int x = step * kDepth + lane % 8 * 8;
      uint4 chunk{};
      if (left + y < n && x < k) chunk = *reinterpret_cast<const uint4*>(&b[(left + y) * k + x]);
      *reinterpret_cast<uint4*>(&ring.stages[slot].b[y][(lane % 8 ^ y % 8) * 8]) = chunk;
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
    if (lane == 0) {
      arrive_and_expect(&ring.full[slot], sizeof(Stage::a));
      load_box(ring.stages[slot].a, a, step * kDepth, top, &ring.full[slot]);
    }
  }
}

// A warpgroup runs this, for the kOwnRows rows of the tile from y on.
__device__ void consume(Ring& ring, float (&sums)[kTile / 2], int y, int steps) {
  for (int step = 0; step < steps; ++step) {
    const int slot = step % kStages;
    const Stage& stage = ring.stages[slot];
    wait_for(&ring.full[slot], step / kStages);
    begin_products();
#pragma unroll
    for (int d = 0; d < kDepth; d += 16) {
      start_product(sums, describe(&stage.a[y][d]), describe(&stage.b[0][d]));
    }
    commit_products();
    wait_for_products<0>(sums);
    if (threadIdx.x % 32 == 0) arrive(&ring.empty[slot]);
  }
}

// Rounds a warpgroup's sums, and writes those that lie inside c. A warp has 16 of the rows. Of
// every 8 columns, a thread has two neighbours in one row, and the two that lie 8 rows below.
__device__ void store(const float (&sums)[kTile / 2], Bf16* c, int m, int n, int top, int left) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < kTile / 2; i += 2) {
    const int row = top + threadIdx.x % kWarpgroup / 32 * 16 + lane / 4 + i % 4 * 4;
    const int col = left + i / 4 * 8 + lane % 4 * 2;
    if (row < m && col < n) {
      *reinterpret_cast<__nv_bfloat162*>(&c[row * n + col]) =
          __floats2bfloat162_rn(sums[i], sums[i + 1]);
    }
  }
}

__global__ void __launch_bounds__(kThreads, 1)
    gemm_kernel(const __grid_constant__ CUtensorMap a, const Bf16* b, Bf16* c, int m, int n,
                int k) {
  extern __shared__ __align__(1024) unsigned char shared[];  // where the swizzle's pattern starts
  Ring& ring = *reinterpret_cast<Ring*>(shared);
  const int top = blockIdx.y * kTile;
  const int left = blockIdx.x * kTile;
  const int steps = (k + kDepth - 1) / kDepth;

  if (threadIdx.x < kStages) {
    make_barrier(&ring.full[threadIdx.x], 1);
    make_barrier(&ring.empty[threadIdx.x], kConsumerThreads / 32);
  }
  __syncthreads();

  if (threadIdx.x < kConsumerThreads) {
    const int y = threadIdx.x / kWarpgroup * kOwnRows;
    float sums[kTile / 2] = {};
    consume(ring, sums, y, steps);
    store(sums, c, m, n, top + y, left);
  } else {
    produce(ring, &a, b, n, k, top, left, steps);
  }
}

void gemm_bf16(const Bf16* a, const Bf16* b, Bf16* c, int m, int n, int k, cudaStream_t stream) {
  const CUtensorMap a_map = map_matrix(a, m, k, kTile, kDepth, CU_TENSOR_MAP_SWIZZLE_128B);
  cudaFuncSetAttribute(gemm_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Ring));
  const dim3 grid((n + kTile - 1) / kTile, (m + kTile - 1) / kTile);
  gemm_kernel<<<grid, kThreads, sizeof(Ring), stream>>>(a_map, b, c, m, n, k);
}
