// transform-quantize, tuned: the levels pass through shared memory, so that stores fill sectors.

#include <cuda_runtime.h>

#include <cstdint>

constexpr int kThreads = 256;

// The arrays go by how many of a coefficient's row and column are odd: 0, 1 or 2.
struct Quantiser {
  int multiplier[3];
  int scale[3];
  int rounding;
  int shift;
};

Quantiser quantiser_for(int qp) {
  constexpr int kMultipliers[6][3] = {{13107, 8066, 5243}, {11916, 7490, 4660}, {10082, 6554, 4194},
                                      {9362, 5825, 3647},  {8192, 5243, 3355},  {7282, 4559, 2893}};
  constexpr int kScales[6][3] = {{10, 13, 16}, {11, 14, 18}, {13, 16, 20},
                                 {14, 18, 23}, {16, 20, 25}, {18, 23, 29}};
  Quantiser quantiser;
  quantiser.shift = 15 + qp / 6;
  quantiser.rounding = (1 << quantiser.shift) / 6;
  for (int odd = 0; odd < 3; ++odd) {
    quantiser.multiplier[odd] = kMultipliers[qp % 6][odd];
    quantiser.scale[odd] = kScales[qp % 6][odd] << qp / 6;
  }
  return quantiser;
}

__device__ void forward(int& a, int& b, int& c, int& d) {
  const int outer_sum = a + d, outer_difference = a - d;
  const int inner_sum = b + c, inner_difference = b - c;
  a = outer_sum + inner_sum;
  b = 2 * outer_difference + inner_difference;
  c = outer_sum - inner_sum;
  d = outer_difference - 2 * inner_difference;
}

__device__ void inverse(int& a, int& b, int& c, int& d) {
  const int even_sum = a + c, even_difference = a - c;
  const int odd_sum = b + (d >> 1), odd_difference = (b >> 1) - d;
  a = even_sum + odd_sum;
  b = even_difference + odd_difference;
  c = even_difference - odd_difference;
  d = even_sum - odd_sum;
}

// The rows, and then the columns.
template <auto kTransform>
__device__ void transform(int (&m)[16]) {
#pragma unroll
  for (int i = 0; i < 4; ++i) kTransform(m[4 * i], m[4 * i + 1], m[4 * i + 2], m[4 * i + 3]);
#pragma unroll
  for (int i = 0; i < 4; ++i) kTransform(m[i], m[4 + i], m[8 + i], m[12 + i]);
}

__device__ int quantise(int coefficient, int multiplier, int rounding, int shift) {
  const int magnitude = (abs(coefficient) * multiplier + rounding) >> shift;
  return coefficient < 0 ? -magnitude : magnitude;
}

// The alignment lets the compiler store this 16 bytes at a time.
struct alignas(16) Levels {
  std::int16_t values[16];
};

// A thread's levels are 32 bytes, and a store takes 16. Stored directly, each half would fill half
// a sector. So the 16 lanes of a half warp pool theirs, and store 256 bytes in a row, twice. The
// number of blocks is a multiple of 16, so a half warp is either whole or absent.
__device__ void store_together(const Levels& mine, Levels* place) {
  __shared__ Levels pool[kThreads];
  const int member = threadIdx.x % 16;
  pool[threadIdx.x] = mine;
  __syncwarp();
  const auto* from = reinterpret_cast<const uint4*>(pool + threadIdx.x - member);
  auto* to = reinterpret_cast<uint4*>(place - member);
  to[member] = from[member];
  to[member + 16] = from[member + 16];
}

__device__ int byte_of(unsigned word, int index) { return word >> 8 * index & 0xFF; }

// A thread codes one 4 x 4 block.
__global__ void code_blocks(const std::uint8_t* __restrict__ current,
                            const std::uint8_t* __restrict__ prediction, int width, int height,
                            Quantiser quantiser, std::int16_t* __restrict__ levels,
                            std::uint8_t* __restrict__ reconstruction) {
  constexpr int kZigzag[16] = {0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15};

  const int columns = width / 4;
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= columns * (height / 4)) return;
  const int corner = index / columns * 4 * width + index % columns * 4;

  // Neighbouring lanes have neighbouring blocks, so a warp loads 128 bytes in a row.
  int block[16];
  unsigned predicted[4];
#pragma unroll
  for (int y = 0; y < 4; ++y) {
    const unsigned actual = *reinterpret_cast<const unsigned*>(current + corner + y * width);
    predicted[y] = *reinterpret_cast<const unsigned*>(prediction + corner + y * width);
#pragma unroll
    for (int x = 0; x < 4; ++x) block[4 * y + x] = byte_of(actual, x) - byte_of(predicted[y], x);
  }
  transform<forward>(block);

  // Unrolled, `at` and `odd` are constants, and the zigzag is only a choice of registers.
  Levels mine;
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const int at = kZigzag[i];
    const int odd = at / 4 % 2 + at % 2;
    const int level =
        quantise(block[at], quantiser.multiplier[odd], quantiser.rounding, quantiser.shift);
    mine.values[i] = level;
    block[at] = level * quantiser.scale[odd];
  }
  store_together(mine, reinterpret_cast<Levels*>(levels) + index);

  transform<inverse>(block);
#pragma unroll
  for (int y = 0; y < 4; ++y) {
    unsigned row = 0;
#pragma unroll
    for (int x = 0; x < 4; ++x) {
      const int pixel = byte_of(predicted[y], x) + ((block[4 * y + x] + 32) >> 6);
      row |= static_cast<unsigned>(min(max(pixel, 0), 255)) << 8 * x;
    }
    *reinterpret_cast<unsigned*>(reconstruction + corner + y * width) = row;
  }
}

void transform_quantize(const std::uint8_t* current, const std::uint8_t* prediction, int width,
                        int height, int qp, std::int16_t* levels, std::uint8_t* reconstruction,
                        cudaStream_t stream) {
  const int blocks = (width / 4) * (height / 4);
  if (blocks == 0) return;

  code_blocks<<<(blocks + kThreads - 1) / kThreads, kThreads, 0, stream>>>(
      current, prediction, width, height, quantiser_for(qp), levels, reconstruction);
}
