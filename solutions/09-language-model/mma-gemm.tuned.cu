// mma-gemm, tuned: twice the sums in each warp, operands that are loaded one product ahead, and an
// order of the tiles that suits the L2 cache.

#include "../support/mma_intrinsics.cuh"

// What there is to tune.
constexpr int kDeepRing = 4;  // stages, where a block may have that much shared memory
constexpr int kBand = 16;     // tiles that lie below each other in the order of the blocks

constexpr int kThreads = 256;
constexpr int kSide = 128;  // a block computes kSide x kSide elements of out
constexpr int kDepth = 64;
constexpr int kOwnRows = 64;  // a warp's share, for which each lane keeps 128 sums
constexpr int kOwnCols = 32;
constexpr int kParts = kDepth / 16;
constexpr int kChunksPerRow = kDepth / kChunk;
constexpr int kRowsAtOnce = kThreads / kChunksPerRow;  // that the block copies with one instruction

using Tile = Bf16[kSide][kDepth];
using Stage = Tile[3];  // of x, gate and up
using Sums = float[kOwnRows / 16][kOwnCols / 8][4];

__device__ int swizzled(int row, int chunk) { return (chunk ^ row % 8) * kChunk; }

// A thread's share in the copying of one matrix. Rows beyond the edge repeat the last one, which
// costs no test in the loop. Their sums are never stored.
struct Source {
  const Bf16* matrix;
  unsigned row_starts[kSide / kRowsAtOnce];

  __device__ Source(const Bf16* elements, int height, int k, int top) : matrix(elements) {
    int row = top + threadIdx.x / kChunksPerRow;
#pragma unroll
    for (unsigned& start : row_starts) {
      start = min(row, height - 1) * k;
      row += kRowsAtOnce;
    }
  }

  __device__ void fetch(Tile& tile, int step, int k) const {
    const int y = threadIdx.x / kChunksPerRow;
    const int chunk = threadIdx.x % kChunksPerRow;
    const int col = step * kDepth + chunk * kChunk;
    Bf16* to = &tile[y][swizzled(y, chunk)];
#pragma unroll
    for (const unsigned start : row_starts) {
      copy_chunk(to, matrix + (start + col), col < k);
      to += kRowsAtOnce * kDepth;
    }
  }
};

// What a warp needs for 16 of the depth.
struct Operands {
  unsigned x[kOwnRows / 16][4];
  unsigned gate[kOwnCols / 16][4];
  unsigned up[kOwnCols / 16][4];

  __device__ void load(const Stage& stage, int part, int own_top, int own_left) {
    const int lane = threadIdx.x % 32;
    const int a_row = own_top + lane % 16;
    const int a_col = swizzled(lane, 2 * part + lane / 16);
    const int b_row = own_left + lane / 16 * 8 + lane % 8;
    const int b_col = swizzled(lane, 2 * part + lane / 8 % 2);
#pragma unroll
    for (int i = 0; i < kOwnRows / 16; ++i) load_matrices(x[i], &stage[0][a_row + 16 * i][a_col]);
#pragma unroll
    for (int j = 0; j < kOwnCols / 16; ++j) {
      load_matrices(gate[j], &stage[1][b_row + 16 * j][b_col]);
      load_matrices(up[j], &stage[2][b_row + 16 * j][b_col]);
    }
  }

  __device__ void multiply(Sums& gates, Sums& ups) const {
#pragma unroll
    for (int i = 0; i < kOwnRows / 16; ++i) {
#pragma unroll
      for (int j = 0; j < kOwnCols / 8; ++j) {
        multiply_add(gates[i][j], x[i], gate[j / 2][j % 2 * 2], gate[j / 2][j % 2 * 2 + 1]);
        multiply_add(ups[i][j], x[i], up[j / 2][j % 2 * 2], up[j / 2][j % 2 * 2 + 1]);
      }
    }
  }
};

__device__ float gated(float gate, float up) { return __fdividef(gate, 1 + __expf(-gate)) * up; }

// Blocks go down a column of a band, and then to the next column. So those that run together cover
// a rough square, and find each other's rows in the L2 cache.
__device__ int2 corner_of_block() {
  const int number = blockIdx.y * gridDim.x + blockIdx.x;
  const int above = blockIdx.y / kBand * kBand;
  const int height = min(kBand, static_cast<int>(gridDim.y) - above);
  const int in_band = number - above * gridDim.x;
  return {in_band / height * kSide, (above + in_band % height) * kSide};
}

template <int kStages>
__global__ void __launch_bounds__(kThreads, 1)
    swiglu_kernel(const Bf16* x, const Bf16* gate, const Bf16* up, Bf16* out, int m, int n, int k) {
  extern __shared__ __align__(128) Stage ring[];
  const int2 corner = corner_of_block();
  const int warp = threadIdx.x / 32;
  const int own_top = warp / (kSide / kOwnCols) * kOwnRows;
  const int own_left = warp % (kSide / kOwnCols) * kOwnCols;
  const Source sources[] = {{x, m, k, corner.y}, {gate, n, k, corner.x}, {up, n, k, corner.x}};

#pragma unroll
  for (int step = 0; step < kStages - 1; ++step) {
#pragma unroll
    for (int i = 0; i < 3; ++i) sources[i].fetch(ring[step][i], step, k);
    __pipeline_commit();
  }
  __pipeline_wait_prior(kStages - 2);
  __syncthreads();

  Sums gates = {};
  Sums ups = {};
  Operands operands[2];
  operands[0].load(ring[0], 0, own_top, own_left);
  int read_slot = 0;
  int free_slot = kStages - 1;
  for (int step = 0; step * kDepth < k; ++step) {
#pragma unroll
    for (int part = 0; part < kParts; ++part) {
      // The last operands of a stage are in registers one part early. So the barrier can come
      // before the last products, which then hide the wait for the next stage's first operands.
      if (part == kParts - 1) {
        __pipeline_commit();
        __pipeline_wait_prior(kStages - 2);
        __syncthreads();
        free_slot = read_slot;
        read_slot = (read_slot + 1) % kStages;
      }
      operands[(part + 1) % 2].load(ring[read_slot], (part + 1) % kParts, own_top, own_left);
      // Each of the other three parts starts the copies of one matrix.
      if (part != kParts - 1) sources[part].fetch(ring[free_slot][part], step + kStages - 1, k);
      operands[part % 2].multiply(gates, ups);
    }
  }

  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int y = 0; y < kOwnRows; y += 8) {
#pragma unroll
    for (int j = 0; j < kOwnCols / 8; ++j) {
      const int row = corner.y + own_top + y + lane / 4;
      const int col = corner.x + own_left + 8 * j + lane % 4 * 2;
      const float* g = &gates[y / 16][j][y % 16 / 4];
      const float* u = &ups[y / 16][j][y % 16 / 4];
      const unsigned pair = round_pair(gated(g[0], u[0]), gated(g[1], u[1]));
      if (row < m && col < n) *reinterpret_cast<unsigned*>(&out[row * n + col]) = pair;
    }
  }
}

void swiglu(const Bf16* x, const Bf16* gate, const Bf16* up, Bf16* out, int m, int n, int k,
            cudaStream_t stream) {
  if (m == 0) return;
  int device = 0;
  int most_bytes = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&most_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  constexpr int kStageBytes = sizeof(Stage);
  const bool has_room = most_bytes >= kDeepRing * kStageBytes;
  const auto kernel = has_room ? swiglu_kernel<kDeepRing> : swiglu_kernel<2>;
  const int bytes = (has_room ? kDeepRing : 2) * kStageBytes;
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  const dim3 grid((n + kSide - 1) / kSide, (m + kSide - 1) / kSide);
  kernel<<<grid, kThreads, bytes, stream>>>(x, gate, up, out, m, n, k);
}
