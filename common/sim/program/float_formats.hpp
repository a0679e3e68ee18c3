// Floating-point formats in software. A double holds every value of the narrower ones exactly.
#pragma once

#include <cmath>

#include "sim/program/kernel.hpp"

namespace sim {

/// For exponents that a normal double can have.
inline double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<u64>(exponent + 1023) << 52);
}

double decode_rare_float(u64 bits, Type type);
u64 encode_rare_float(double value, Type type, Rounding rounding, bool finite);

/// `type` is a single value's, not a pair's.
inline double decode_float(u64 bits, Type type) {
  if (type == kF64) return std::bit_cast<double>(bits);
  if (type == kF32) return std::bit_cast<float>(static_cast<u32>(bits));
  if (type.kind == Type::Kind::Bf16 && (bits & 0x7fff) <= 0x7f80)
    return std::bit_cast<float>(static_cast<u32>(bits << 16));
  // Subnormal numbers would be slow to scale.
  if (type.kind != Type::Kind::F16 || (bits & 0x7fff) - 0x400 >= 0x7800)
    return (bits & 0xffff) == 0 && type.bytes == 2 ? 0 : decode_rare_float(bits, type);
  return std::bit_cast<double>((bits & 0x8000) << 48 | ((bits & 0x7fff) + ((1023 - 15) << 10))
                                                           << 42);
}

/// Any NaN becomes the format's canonical one. With `finite`, overflow gives the largest number.
inline u64 encode_float(double value, Type type, Rounding rounding = Rounding::Nearest,
                        bool finite = false) {
  // Normal numbers that round to the nearest: a carry runs on into the exponent by itself.
  const auto nearest = [value](u32 fraction_bits, u64 bias) {
    const u64 bits = std::bit_cast<u64>(value), magnitude = bits & low_bits(63);
    const u32 dropped = 52 - fraction_bits;
    const u64 rounded = (magnitude + low_bits(dropped - 1) + (magnitude >> dropped & 1)) >> dropped;
    return (bits >> 63 << 15) | (rounded - ((1023 - bias) << fraction_bits));
  };
  const double size = std::abs(value);
  if (rounding == Rounding::Nearest) {
    if (type.kind == Type::Kind::F16 && size >= 0x1p-14 && size <= 65504) return nearest(10, 15);
    if (type.kind == Type::Kind::Bf16 && size >= 0x1p-126 && size <= 0x1p127)
      return nearest(7, 127);
    if (type == kF32 && size <= 0x1p127) return std::bit_cast<u32>(static_cast<float>(value));
  }
  return encode_rare_float(value, type, rounding, finite);
}

/// A quiet NaN with the same sign and what fits of the payload. Conversions to and from f64 do
/// this.
u64 convert_nan(u64 bits, Type from, Type to);

/// Replaces a subnormal number with a zero of the same sign.
u64 flush_subnormal(u64 bits, Type type);

/// a + b with the last bit set if anything was lost, so that rounding it again to a narrower format
/// gives what rounding the exact sum would.
double add_for_narrowing(double a, double b);

double round_to_integer(double value, Rounding rounding);

/// Clamps to [0, 1], taking NaN as 0.
double saturated(double value);

/// As min and max instructions have it: -0 is below +0, and a NaN loses unless `nan_wins`.
template <class T>
T extreme_of(T a, T b, bool maximum, bool nan_wins) {
  const bool a_is_less = (a < b) | ((a == b) & (std::copysign(T{1}, a) < 0));
  const T ordered = a_is_less == maximum ? b : a;
  const T unless_b = std::isnan(b) ? (nan_wins ? b : a) : ordered;
  return std::isnan(a) ? (nan_wins ? a : b) : unless_b;
}

}  // namespace sim
