// The transposed product: eight rows of gate and eight of up make one `a`, so that a single mma
// gives a lane both sums. The tiles are padded and loaded by hand, and the sigmoid is a tanh.
// may be too slow

#include "../support/mma_intrinsics.cuh"

constexpr int kSide = 64;
constexpr int kDepth = 32;

__global__ void __launch_bounds__(128)
    layer(const Bf16* x, const Bf16* gate, const Bf16* up, Bf16* out, int m, int n, int k) {
  __shared__ __align__(16) Bf16 tiles[3][kSide][kDepth + 8];
  const int token = blockIdx.x * kSide;
  const int feature = blockIdx.y * kSide;
  const int lane = threadIdx.x % 32;
  const int own = threadIdx.x / 32 * 16;
  float sums[2][8][4] = {};

  for (int first = 0; first < k; first += kDepth) {
    const auto load = [&](int tile, const Bf16* matrix, int top, int rows) {
      for (int col = threadIdx.x / kSide * 8; col < kDepth; col += 16) {
        const int row = threadIdx.x % kSide;
        uint4 eight{};
        if (top + row < rows && first + col < k) {
          eight = *reinterpret_cast<const uint4*>(matrix + (top + row) * k + first + col);
        }
        *reinterpret_cast<uint4*>(&tiles[tile][row][col]) = eight;
      }
    };
    load(0, gate, feature, n);
    load(1, up, feature, n);
    load(2, x, token, m);
    __syncthreads();
#pragma unroll
    for (int i = 0; i != 2; ++i) {
      unsigned a[2][4];
      const Bf16* row = &tiles[lane / 8 % 2][own + 8 * i + lane % 8][lane / 16 * 8];
      load_matrices(a[0], row);
      load_matrices(a[1], row + 16);
#pragma unroll
      for (int j = 0; j != 8; ++j) {
        unsigned b[4];
        load_matrices(b, &tiles[2][8 * j + lane % 8][lane / 8 * 8]);
        multiply_add(sums[i][j], a[0], b[0], b[1]);
        multiply_add(sums[i][j], a[1], b[2], b[3]);
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int e = 0; e != 32; ++e) {
    const float* four = sums[e / 16][e / 2 % 8];
    const int row = token + e / 2 % 8 * 8 + lane % 4 * 2 + e % 2;
    const int col = feature + own + e / 16 * 8 + lane / 4;
    const float half = four[e % 2] / 2;
    if (row < m && col < n) out[row * n + col] = (half + half * tanhf(half)) * four[e % 2 + 2];
  }
}

void swiglu(const Bf16* x, const Bf16* gate, const Bf16* up, Bf16* out, int m, int n, int k,
            cudaStream_t stream) {
  if (m <= 0) return;
  const dim3 grid((m - 1) / kSide + 1, (n - 1) / kSide + 1);
  layer<<<grid, 128, 0, stream>>>(x, gate, up, out, m, n, k);
}
