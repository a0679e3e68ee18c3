// The bits of a register as a number, and back.
#pragma once

#include <type_traits>

#include "ptx/types.hpp"

namespace sim {

template <class T>
T from_bits(u64 bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<u32>(bits));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
u64 to_bits(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<u32>(value);
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<u64>(value);
  } else {
    return static_cast<u64>(value);
  }
}

/// The low bits of `bits` as a value of an integer type, extended to 64 bits.
inline u64 extend(u64 bits, Type type) {
  const u32 unused = 64 - type.bits();
  return type.is_signed() ? static_cast<u64>(static_cast<i64>(bits << unused) >> unused)
                          : bits << unused >> unused;
}

/// The same value as a number, so that signed and unsigned ones compare alike.
inline i128 number_in(u64 bits, Type type) {
  return type.is_signed() ? i128{static_cast<i64>(extend(bits, type))} : i128{extend(bits, type)};
}

/// The value of an integer type that is closest to `value`.
inline u64 clamp_to(i128 value, Type type) {
  const i128 highest = low_bits(type.bits() - (type.is_signed() ? 1 : 0));
  const i128 lowest = type.is_signed() ? -highest - 1 : 0;
  return static_cast<u64>(value < lowest ? lowest : value > highest ? highest : value);
}

}  // namespace sim
