// Floating-point formats in software. A double holds every value of the narrower ones exactly.
#pragma once

#include <cmath>

#include "sim/program/kernel.hpp"

namespace sim {

/// For exponents that a normal double can have.
inline double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<u64>(exponent + 1023) << 52);
}

/// `type` is a single value's, not a pair's.
double decode_float(u64 bits, Type type);

/// Any NaN becomes the format's canonical one. With `finite`, overflow gives the largest number.
u64 encode_float(double value, Type type, Rounding rounding = Rounding::Nearest,
                 bool finite = false);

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
  const T unless_b = b != b ? (nan_wins ? b : a) : ordered;
  return a != a ? (nan_wins ? a : b) : unless_b;
}

}  // namespace sim
