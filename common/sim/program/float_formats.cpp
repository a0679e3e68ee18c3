#include "sim/program/float_formats.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sim {
namespace {

struct Format {
  int exponent_bits;
  int fraction_bits;
  int padding_bits = 0;  ///< Unused, below the fraction.
  bool has_infinity = true;

  int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  u64 sign_bit() const { return u64{1} << (exponent_bits + fraction_bits); }
  u64 nan() const { return sign_bit() - 1; }
  u64 infinity() const { return low_bits(exponent_bits) << fraction_bits; }
  u64 largest() const { return (has_infinity ? infinity() : nan()) - 1; }
};

Format format_of(Type type) {
  switch (type.kind) {
    case Type::Kind::F16:
      return {5, 10};
    case Type::Kind::Bf16:
      return {8, 7};
    case Type::Kind::Tf32:
      return {8, 10, 13};
    case Type::Kind::E4m3:
      return {4, 3, 0, false};
    case Type::Kind::E5m2:
      return {5, 2};
    default:
      return type.bytes == 8 ? Format{11, 52} : Format{8, 23};
  }
}

}  // namespace

double decode_rare_float(u64 bits, Type type) {
  const Format format = format_of(type);
  bits >>= format.padding_bits;
  const u64 magnitude = bits & (format.sign_bit() - 1);
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude <= format.largest()) {
    const int exponent = std::max(1, static_cast<int>(magnitude >> format.fraction_bits));
    const u64 significand = magnitude - (static_cast<u64>(exponent - 1) << format.fraction_bits);
    value = static_cast<double>(significand) *
            power_of_two(exponent - format.bias() - format.fraction_bits);
  } else if (format.has_infinity && magnitude == format.infinity()) {
    value = std::numeric_limits<double>::infinity();
  }
  return bits & format.sign_bit() ? -value : value;
}

u64 encode_rare_float(double value, Type type, Rounding rounding, bool finite) {
  if (type == kF64) return std::bit_cast<u64>(value);
  const Format format = format_of(type);
  if (std::isnan(value)) return format.nan() << format.padding_bits;
  const bool negative = std::signbit(value);

  u64 magnitude = 0;
  if (std::isinf(value)) {
    magnitude = finite ? format.largest() : format.infinity();
  } else if (value != 0) {
    const int own = static_cast<int>(std::bit_cast<u64>(value) >> 52 & 0x7ff) - 1023;
    const int exponent = std::max(own, 1 - format.bias());
    const double significand =
        round_to_integer(value * power_of_two(format.fraction_bits - exponent), rounding);
    // A significand that was rounded up to the next power of two carries into the exponent.
    magnitude = (static_cast<u64>(exponent + format.bias() - 1) << format.fraction_bits) +
                static_cast<u64>(std::abs(significand));
    if (magnitude > format.largest()) {
      const bool inwards =
          rounding == Rounding::Zero || rounding == (negative ? Rounding::Up : Rounding::Down);
      magnitude = finite || inwards ? format.largest() : format.infinity();
    }
  }
  return (magnitude | (negative ? format.sign_bit() : 0)) << format.padding_bits;
}

u64 convert_nan(u64 bits, Type from, Type to) {
  const Format source = format_of(from), target = format_of(to);
  const u64 payload = bits << (64 - source.fraction_bits) | u64{1} << 63;
  return (bits & source.sign_bit() ? target.sign_bit() : 0) | target.infinity() |
         payload >> (64 - target.fraction_bits);
}

u64 flush_subnormal(u64 bits, Type type) {
  const Format format = format_of(type);
  return (bits & format.infinity()) == 0 ? bits & format.sign_bit() : bits;
}

double add_for_narrowing(double a, double b) {
  const double sum = a + b;
  if (!std::isfinite(sum)) return sum;
  const double from_b = sum - a;
  const double lost = (a - (sum - from_b)) + (b - from_b);
  if (lost == 0 || (std::bit_cast<u64>(sum) & 1) != 0) return sum;
  return std::nextafter(sum, std::copysign(std::numeric_limits<double>::infinity(), lost));
}

double round_to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::Zero:
      return std::trunc(value);
    case Rounding::Down:
      return std::floor(value);
    case Rounding::Up:
      return std::ceil(value);
    case Rounding::NearestAway:
      return std::round(value);
    default:
      return std::nearbyint(value);
  }
}

double saturated(double value) { return value > 0 ? std::min(value, 1.0) : 0.0; }

}  // namespace sim
