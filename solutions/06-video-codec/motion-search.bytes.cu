// motion-search: the search window is in shared memory, but its pixels are compared one by one.

#include <cuda_runtime.h>

#include <cstdint>

constexpr int kThreads = 256;
constexpr int kSide = 16;   // of a macroblock
constexpr int kReach = 16;  // dx and dy go from -kReach to kReach - 1
constexpr int kSpan = 2 * kReach;

// A candidate as one number, so that the lowest number is the winner. From the top: 16 bits of
// SAD, 6 of |dx| + |dy|, 5 of dy and 5 of dx.
__device__ unsigned key_of(unsigned sad, int dx, int dy) {
  return sad << 16 | (abs(dx) + abs(dy)) << 10 | (dy + kReach) << 5 | (dx + kReach);
}

__device__ short2 vector_of(unsigned key) {
  return make_short2(static_cast<int>(key & 31) - kReach, static_cast<int>(key >> 5 & 31) - kReach);
}

__device__ int clamp(int index, int size) { return min(max(index, 0), size - 1); }

// The candidates cover 47 x 47 pixels. One more makes each row a whole number of words.
constexpr int kWindow = kSide + kSpan;

// A block searches for one macroblock.
__global__ void search(const std::uint8_t* current, const std::uint8_t* reference, int width,
                       int height, short2* vectors, unsigned* sads) {
  __shared__ std::uint8_t window[kWindow][kWindow];
  __shared__ std::uint8_t block[kSide][kSide];
  __shared__ unsigned winner;

  const int left = blockIdx.x * kSide;
  const int top = blockIdx.y * kSide;
  if (threadIdx.x == 0) winner = 0xFFFFFFFF;

  // The edges of the picture are dealt with here, once for each pixel of the window.
  for (int done = 0; done < kWindow * kWindow; done += kThreads) {
    const int i = done + threadIdx.x;
    const int x = clamp(left - kReach + i % kWindow, width);
    const int y = clamp(top - kReach + i / kWindow, height);
    window[i / kWindow][i % kWindow] = reference[y * width + x];
  }
  block[threadIdx.x / kSide][threadIdx.x % kSide] =
      current[(top + threadIdx.x / kSide) * width + left + threadIdx.x % kSide];
  __syncthreads();

  unsigned best = 0xFFFFFFFF;
  for (int candidate = threadIdx.x; candidate < kSpan * kSpan; candidate += kThreads) {
    const int window_x = candidate % kSpan;
    const int window_y = candidate / kSpan;

    unsigned sad = 0;
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) sad += abs(block[y][x] - window[window_y + y][window_x + x]);
    }

    best = min(best, key_of(sad, window_x - kReach, window_y - kReach));
  }

  for (int distance = 16; distance > 0; distance /= 2) {
    best = min(best, __shfl_xor_sync(0xFFFFFFFF, best, distance));
  }
  if (threadIdx.x % 32 == 0) atomicMin(&winner, best);
  __syncthreads();

  if (threadIdx.x == 0) {
    const int macroblock = blockIdx.y * gridDim.x + blockIdx.x;
    vectors[macroblock] = vector_of(winner);
    sads[macroblock] = winner >> 16;
  }
}

void motion_search(const std::uint8_t* current, const std::uint8_t* reference, int width,
                   int height, short2* vectors, unsigned* sads, cudaStream_t stream) {
  if (width == 0 || height == 0) return;

  const dim3 grid(width / kSide, height / kSide);
  search<<<grid, kThreads, 0, stream>>>(current, reference, width, height, vectors, sads);
}
