// The small vocabulary that every part of the simulator shares.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>

namespace sim {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u128 = __uint128_t;
using i128 = __int128_t;

constexpr int kWarpSize = 32;

/// One bit for each lane of a warp.
using LaneMask = u32;
constexpr LaneMask kAllLanes = ~LaneMask{0};

/// One register across a warp. Readers ignore the bits above their type's width. A predicate keeps
/// its LaneMask in the first element.
struct alignas(32) Row : std::array<u64, kWarpSize> {};

constexpr LaneMask lane_bit(int lane) { return LaneMask{1} << lane; }
constexpr bool has_lane(LaneMask lanes, int lane) { return (lanes >> lane & 1) != 0; }
constexpr int first_lane(LaneMask lanes) { return std::countr_zero(lanes); }

/// Visits the set bits of a mask: `for (int lane : Lanes{mask})`.
struct Lanes {
  LaneMask rest;

  Lanes begin() const { return *this; }
  static Lanes end() { return {0}; }
  int operator*() const { return first_lane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const Lanes&) const = default;
};

struct Dim3 {
  u32 x = 1, y = 1, z = 1;

  u64 volume() const { return u64{x} * y * z; }
  u64 index_of(Dim3 position) const { return (u64{position.z} * y + position.y) * x + position.x; }
  bool operator==(const Dim3&) const = default;
  Dim3 position_of(u64 index) const {
    return {static_cast<u32>(index % x), static_cast<u32>(index / x % y),
            static_cast<u32>(index / x / y)};
  }
};

constexpr u64 round_up(u64 value, u64 step) { return (value + step - 1) / step * step; }
constexpr u64 low_bits(u32 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

/// Folds a value into a running hash.
constexpr u64 mix(u64 hash, u64 value) {
  return (std::rotl(hash, 23) ^ value) * 0x9e3779b97f4a7c15;
}

template <class T>
T read_as(const void* from) {
  T value;
  std::memcpy(static_cast<void*>(&value), from, sizeof value);
  return value;
}

template <class T>
void write_as(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

/// Gives the same sequence with every standard library, unlike <random>'s distributions.
class Random {
 public:
  explicit Random(u64 seed) : state_(mix(seed, 1)) {}

  u32 below(std::size_t limit) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<u32>((state_ >> 32) * limit >> 32);
  }

 private:
  u64 state_;
};

/// Input that the simulator cannot read or run. This is its own limit, never the program's fault.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace sim
