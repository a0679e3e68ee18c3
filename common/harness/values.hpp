#pragma once

// Random inputs as a pure function of a key and an index. The GPU fills a large input in a
// fraction of a millisecond, and the host's oracle gets the same values without a copy.

#include <cuda_runtime_api.h>

#include <bit>
#include <cstdint>
#include <type_traits>

namespace kernelcraft {

// SplitMix64's output function.
__host__ __device__ constexpr std::uint64_t random_bits(std::uint64_t key, std::uint64_t index) {
  std::uint64_t bits = key + (index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

// A BF16 number, which is the upper half of a float. It has the layout of __nv_bfloat16.
struct Bf16 {
  std::uint16_t bits = 0;

  // Cuts off what does not fit.
  __host__ __device__ static constexpr Bf16 upper_half_of(float value) {
    return {static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(value) >> 16)};
  }
  __host__ __device__ constexpr operator float() const {
    return std::bit_cast<float>(std::uint32_t{bits} << 16);
  }
};

// `count` equally likely values: lowest * step, (lowest + 1) * step, and so on.
struct Values {
  std::int64_t lowest = 0;
  std::uint64_t count = 1;  // at most 2^32
  float step = 1;           // a power of two, so that host and device agree to the bit

  template <class T>
  __host__ __device__ constexpr T at(std::uint64_t key, std::uint64_t index) const {
    const auto rank = static_cast<std::int64_t>((random_bits(key, index) >> 32) * count >> 32);
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(lowest + rank) * step;
    } else if constexpr (std::is_same_v<T, Bf16>) {
      return Bf16::upper_half_of(static_cast<float>(lowest + rank) * step);
    } else {
      return static_cast<T>(lowest + rank);
    }
  }
};

// Floats from -1 to 1 that use the whole significand.
constexpr Values signed_reals() { return {-(1 << 24), (1 << 25) + 1, 0x1p-24F}; }

// Both ends included. Floats add whole numbers exactly, in any order, while the sums stay below
// 2^24, so such inputs need no tolerance and expose a single lost term in millions.
constexpr Values whole_numbers(std::int64_t lowest, std::int64_t highest) {
  return {lowest, static_cast<std::uint64_t>(highest - lowest + 1), 1};
}

// Every bit pattern of an integer of up to 32 bits.
constexpr Values any_bits() { return whole_numbers(0, 0xFFFFFFFF); }

// The element types that can be generated. Signed integers share their bits with unsigned ones.
enum class Element { byte, word, real, bf16 };

template <class T>
constexpr Element element_of() {
  constexpr bool kIsBf16 = std::is_same_v<T, Bf16>;
  static_assert(kIsBf16 || (std::is_arithmetic_v<T> && (sizeof(T) == 1 || sizeof(T) == 4)));
  if (kIsBf16) return Element::bf16;
  if (std::is_floating_point_v<T>) return Element::real;
  return sizeof(T) == 1 ? Element::byte : Element::word;
}

// Calls `action` with a value of the C++ type that `element` stands for.
template <class Action>
void with_type(Element element, Action action) {
  if (element == Element::byte) action(std::uint8_t{});
  if (element == Element::word) action(std::uint32_t{});
  if (element == Element::real) action(float{});
  if (element == Element::bf16) action(Bf16{});
}

// Everything that defines the content of one input.
struct Recipe {
  Element element = Element::real;
  Values values;
  std::uint64_t key = 0;
};

}  // namespace kernelcraft
