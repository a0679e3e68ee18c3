// mma-gemm: swizzled tiles in a ring of three, ldmatrix and mma.sync, and SwiGLU on the sums while
// they are still in registers.

#include "../support/mma_intrinsics.cuh"

constexpr int kThreads = 256;
constexpr int kRows = 128;  // a block computes kRows x kCols elements of out
constexpr int kCols = 64;
constexpr int kDepth = 64;  // and takes this much of k at a time
constexpr int kOwn = 32;    // a warp's share is kOwn x kOwn
constexpr int kStages = 3;
constexpr int kChunksPerRow = kDepth / kChunk;

// Each row of a tile spans all 32 banks. The swizzle gives the same chunk of eight rows eight
// different places, so that ldmatrix can read them at once.
template <int kTileRows>
struct Tile {
  Bf16 rows[kTileRows][kDepth];

  __device__ Bf16* chunk(int row, int number) { return &rows[row][(number ^ row % 8) * kChunk]; }

  // Starts to copy the piece of a matrix at (top, left), with zeros beyond its edges.
  __device__ void fetch(const Bf16* matrix, int height, int k, int top, int left) {
    const int number = threadIdx.x % kChunksPerRow;
    const int col = left + number * kChunk;
#pragma unroll
    for (int done = 0; done < kTileRows; done += kThreads / kChunksPerRow) {
      const int y = done + threadIdx.x / kChunksPerRow;
      copy_chunk(chunk(y, number), &matrix[(top + y) * k + col], top + y < height && col < k);
    }
  }

  // Loads the 16 x 16 elements at row y and column d: the left quarters, and then the right ones.
  __device__ void load_a(unsigned (&to)[4], int y, int d) {
    const int lane = threadIdx.x % 32;
    load_matrices(to, chunk(y + lane % 16, d / kChunk + lane / 16));
  }

  // The same as two b's: the upper quarters, and then the lower ones.
  __device__ void load_b(unsigned (&to)[4], int y, int d) {
    const int lane = threadIdx.x % 32;
    load_matrices(to, chunk(y + lane / 16 * 8 + lane % 8, d / kChunk + lane / 8 % 2));
  }
};

struct Stage {
  Tile<kRows> x;
  Tile<kCols> gate;
  Tile<kCols> up;
};

using Sums = float[kOwn / 16][kOwn / 8][4];

// Multiplies a warp's rows of x by kOwn rows of weights, for 16 of the depth.
__device__ void multiply(Sums& sums, const unsigned (&a)[kOwn / 16][4], Tile<kCols>& weights,
                         int first, int d) {
#pragma unroll
  for (int j = 0; j < kOwn / 8; j += 2) {
    unsigned b[4];
    weights.load_b(b, first + 8 * j, d);
#pragma unroll
    for (int i = 0; i < kOwn / 16; ++i) {
      multiply_add(sums[i][j], a[i], b[0], b[1]);
      multiply_add(sums[i][j + 1], a[i], b[2], b[3]);
    }
  }
}

__device__ float gated(float gate, float up) { return gate / (1 + __expf(-gate)) * up; }

// A lane holds the same elements of both products, so it finishes them by itself.
__device__ void store(const Sums& gates, const Sums& ups, Bf16* out, int m, int n, int top,
                      int left) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int y = 0; y < kOwn; y += 8) {
#pragma unroll
    for (int j = 0; j < kOwn / 8; ++j) {
      const int row = top + y + lane / 4;
      const int col = left + 8 * j + lane % 4 * 2;
      const float* g = &gates[y / 16][j][y % 16 / 4];
      const float* u = &ups[y / 16][j][y % 16 / 4];
      const unsigned pair = round_pair(gated(g[0], u[0]), gated(g[1], u[1]));
      if (row < m && col < n) *reinterpret_cast<unsigned*>(&out[row * n + col]) = pair;
    }
  }
}

__global__ void __launch_bounds__(kThreads, 2)
    swiglu_kernel(const Bf16* x, const Bf16* gate, const Bf16* up, Bf16* out, int m, int n, int k) {
  extern __shared__ __align__(128) Stage ring[];
  const int top = blockIdx.y * kRows;
  const int left = blockIdx.x * kCols;
  const int warp = threadIdx.x / 32;
  const int own_top = warp / (kCols / kOwn) * kOwn;
  const int own_left = warp % (kCols / kOwn) * kOwn;
  const int steps = (k + kDepth - 1) / kDepth;

  const auto fetch = [&](int step) {
    if (step < steps) {
      Stage& stage = ring[step % kStages];
      stage.x.fetch(x, m, k, top, step * kDepth);
      stage.gate.fetch(gate, n, k, left, step * kDepth);
      stage.up.fetch(up, n, k, left, step * kDepth);
    }
    __pipeline_commit();
  };

  Sums gates = {};
  Sums ups = {};
  for (int step = 0; step < kStages - 1; ++step) fetch(step);
  for (int step = 0; step < steps; ++step) {
    __pipeline_wait_prior(kStages - 2);
    __syncthreads();
    fetch(step + kStages - 1);
    Stage& stage = ring[step % kStages];
#pragma unroll
    for (int d = 0; d < kDepth; d += 16) {
      unsigned a[kOwn / 16][4];
#pragma unroll
      for (int i = 0; i < kOwn / 16; ++i) stage.x.load_a(a[i], own_top + 16 * i, d);
      multiply(gates, a, stage.gate, own_left, d);
      multiply(ups, a, stage.up, own_left, d);
    }
  }
  store(gates, ups, out, m, n, top + own_top, left + own_left);
}

void swiglu(const Bf16* x, const Bf16* gate, const Bf16* up, Bf16* out, int m, int n, int k,
            cudaStream_t stream) {
  if (m == 0) return;
  constexpr int kBytes = kStages * sizeof(Stage);
  cudaFuncSetAttribute(swiglu_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes);
  const dim3 grid((n + kCols - 1) / kCols, (m + kRows - 1) / kRows);
  swiglu_kernel<<<grid, kThreads, kBytes, stream>>>(x, gate, up, out, m, n, k);
}
