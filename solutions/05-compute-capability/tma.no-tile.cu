// tma, without shared memory: each thread walks down a column, and reads its pixels from global
// memory. The L1 cache serves most of those loads, but each needs its address and its guard.

#include <cuda_runtime.h>

#include <cstdint>

constexpr int kThreads = 256;
constexpr int kOwnRows = 16;  // a thread takes so many pixels of one column

__global__ void blur_kernel(const std::uint8_t* __restrict__ in, std::uint8_t* out, int width,
                            int height, int pitch) {
  const int col = blockIdx.x * kThreads + threadIdx.x;
  const int top = blockIdx.y * kOwnRows;
  if (col >= width) return;
  const auto across = [&](int row) {
    if (row < 0 || row >= height) return 0;
    const std::uint8_t* middle = &in[row * pitch + col];
    return (col > 0 ? middle[-1] : 0) + 2 * middle[0] + (col + 1 < width ? middle[1] : 0);
  };
  int up = across(top - 1);
  int here = across(top);
#pragma unroll
  for (int y = 0; y < kOwnRows; ++y) {
    const int row = top + y;
    const int down = across(row + 1);
    if (row < height) out[row * pitch + col] = (up + 2 * here + down + 8) / 16;
    up = here;
    here = down;
  }
}

void blur(const std::uint8_t* in, std::uint8_t* out, int width, int height, int pitch,
          cudaStream_t stream) {
  if (width == 0 || height == 0) return;
  const dim3 grid((width + kThreads - 1) / kThreads, (height + kOwnRows - 1) / kOwnRows);
  blur_kernel<<<grid, kThreads, 0, stream>>>(in, out, width, height, pitch);
}
