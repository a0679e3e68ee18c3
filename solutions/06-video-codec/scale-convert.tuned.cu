// scale-convert, tuned: four rows for each thread, and blending in integers.
//
// The plain solution is limited by the instructions that it issues. Here the rows share the work on
// their column, and three values become floats for each pixel, where twelve did.

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

constexpr int kThreads = 128;
constexpr int kRows = 4;
constexpr int kOne = 1 << 11;  // the weight of a whole pixel. 255 * kOne * kOne fits in an int

struct Nv12 {
  const std::uint8_t* luma;
  const std::uint8_t* chroma;
  std::size_t pitch;
  int width, height;
};

// The source pixel before an output pixel, along one axis, and the weight of the next one. At the
// edge there is no next one, and its weight is 0.
struct Taps {
  unsigned first;
  unsigned weight;
};

__device__ Taps taps_for(int index, float step, int size) {
  const float position = fminf(fmaxf((index + 0.5f) * step - 0.5f, 0), size - 1);
  const unsigned scaled = __float2uint_rn(position * kOne);
  return {scaled / kOne, scaled % kOne};
}

__device__ int mix(int a, int b, int weight) { return a * (kOne - weight) + b * weight; }

// Y, U and V between two pixels of a source row, times kOne.
__device__ int3 mix_along_row(const Nv12& in, Taps x, unsigned row) {
  const std::uint8_t* luma = in.luma + row * in.pitch + x.first;
  const int y = mix(__ldg(luma), x.weight != 0 ? __ldg(luma + 1) : 0, x.weight);

  // An even pixel shares its chroma with the next one, and then there is nothing to blend.
  const unsigned weight = x.first % 2 * x.weight;
  const auto* pair =
      reinterpret_cast<const std::uint16_t*>(in.chroma + row / 2 * in.pitch) + x.first / 2;
  // The bytes are U, U, V, V. __dp2a multiplies two of them by two 16-bit weights, and adds.
  const unsigned bytes = __byte_perm(__ldg(pair), weight != 0 ? __ldg(pair + 1) : 0, 0x5140);
  const unsigned weights = weight << 16 | (kOne - weight);
  return make_int3(y, __dp2a_lo(weights, bytes, 0u), __dp2a_hi(weights, bytes, 0u));
}

__device__ std::uint8_t to_byte(float value) { return min(max(__float2int_rn(value), 0), 255); }

// BT.709, limited range.
__device__ uchar3 blend_to_rgb(int3 upper, int3 lower, int weight) {
  constexpr float kUnit = 1.0f / (kOne * kOne);
  const float y = 1.164384f * (mix(upper.x, lower.x, weight) * kUnit - 16);
  const float u = mix(upper.y, lower.y, weight) * kUnit - 128;
  const float v = mix(upper.z, lower.z, weight) * kUnit - 128;
  return {to_byte(y + 1.792741f * v), to_byte(y - 0.213249f * u - 0.532909f * v),
          to_byte(y + 2.112402f * u)};
}

// `step` is the distance between neighbouring output pixels, in source pixels.
__global__ void __launch_bounds__(kThreads) scale(Nv12 in, std::uint8_t* rgb, std::size_t rgb_pitch,
                                                  int out_width, int out_height, float2 step) {
  const int col = blockIdx.x * kThreads + threadIdx.x;
  const int top = blockIdx.y * kRows;
  if (col >= out_width) return;

  // No store comes between the rows, so all their loads can travel together.
  const Taps x = taps_for(col, step.x, in.width);
  uchar3 pixels[kRows];
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    const Taps y = taps_for(top + r, step.y, in.height);
    const unsigned second = y.weight != 0 ? y.first + 1 : y.first;
    pixels[r] = blend_to_rgb(mix_along_row(in, x, y.first), mix_along_row(in, x, second), y.weight);
  }
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    if (top + r < out_height)
      reinterpret_cast<uchar3*>(rgb + (top + r) * rgb_pitch)[col] = pixels[r];
  }
}

void scale_convert(const std::uint8_t* luma, const std::uint8_t* chroma, std::size_t in_pitch,
                   int in_width, int in_height, std::uint8_t* rgb, std::size_t rgb_pitch,
                   int out_width, int out_height, cudaStream_t stream) {
  if (out_width == 0 || out_height == 0) return;

  const Nv12 in{luma, chroma, in_pitch, in_width, in_height};
  const float2 step{static_cast<float>(in_width) / out_width,
                    static_cast<float>(in_height) / out_height};
  const dim3 grid((out_width + kThreads - 1) / kThreads, (out_height + kRows - 1) / kRows);
  scale<<<grid, kThreads, 0, stream>>>(in, rgb, rgb_pitch, out_width, out_height, step);
}
