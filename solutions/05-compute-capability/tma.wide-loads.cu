// tma, without the TMA: the threads load the starter's tile 16 pixels at a time.

#include <cuda_runtime.h>

#include <cstdint>

constexpr int kWidth = 128;  // a block blurs kWidth x kHeight pixels
constexpr int kHeight = 64;
constexpr int kOwnRows = 32;  // a thread takes so many pixels of one column
constexpr int kRim = 16;      // one column would do, but a uint4 starts and ends at 16 bytes

using Tile = std::uint8_t[kHeight + 2][kRim + kWidth + kRim];

// Blurs the block's pixels, given its tile.
__device__ void blur_tile(const Tile& tile, std::uint8_t* out, int width, int height, int pitch) {
  const int top = threadIdx.y * kOwnRows;
  const int col = blockIdx.x * kWidth + threadIdx.x;
  const int row = blockIdx.y * kHeight + top;
  if (col >= width) return;
  const auto across = [&](int y) {
    const std::uint8_t* middle = &tile[top + y][kRim + threadIdx.x];
    return middle[-1] + 2 * middle[0] + middle[1];
  };
  std::uint8_t* pixel = out + row * pitch + col;
  int up = across(0);
  int here = across(1);
#pragma unroll
  for (int y = 0; y < kOwnRows; ++y, pixel += pitch) {
    const int down = across(y + 2);
    const int blurred = (up + 2 * here + down + 8) / 16;
    if (y < height - row) *pixel = blurred;
    up = here;
    here = down;
  }
}

__global__ void blur_kernel(const std::uint8_t* __restrict__ in, std::uint8_t* out, int width,
                            int height, int pitch) {
  __shared__ __align__(16) Tile tile;
  const int left = blockIdx.x * kWidth;
  const int top = blockIdx.y * kHeight;

  constexpr int kThreads = kWidth * kHeight / kOwnRows;
  constexpr int kRowChunks = (kRim + kWidth + kRim) / sizeof(uint4);
  constexpr int kChunks = (kHeight + 2) * kRowChunks;
#pragma unroll
  for (int done = 0; done < kChunks; done += kThreads) {
    const int chunk = done + threadIdx.y * kWidth + threadIdx.x;
    if (chunk >= kChunks) break;
    const int y = chunk / kRowChunks;
    const int x = chunk % kRowChunks * sizeof(uint4);
    const int row = top + y - 1;
    const int col = left + x - kRim;
    uint4 pixels{};
    if (row >= 0 && row < height && col >= 0 && col < width) {
      pixels = *reinterpret_cast<const uint4*>(&in[row * pitch + col]);
    }
    *reinterpret_cast<uint4*>(&tile[y][x]) = pixels;
    // A row's last chunk may end in the padding, of which the blur reads the first byte.
    if (col < width && width < col + 16) tile[y][x + width - col] = 0;
  }
  __syncthreads();

  blur_tile(tile, out, width, height, pitch);
}

void blur(const std::uint8_t* in, std::uint8_t* out, int width, int height, int pitch,
          cudaStream_t stream) {
  if (width == 0 || height == 0) return;

  const dim3 grid((width + kWidth - 1) / kWidth, (height + kHeight - 1) / kHeight);
  const dim3 block(kWidth, kHeight / kOwnRows);
  blur_kernel<<<grid, block, 0, stream>>>(in, out, width, height, pitch);
}
