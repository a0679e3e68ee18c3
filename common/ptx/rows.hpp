// Work on all 32 lanes at once. These loops have no branches, so the compiler turns them into
// vector instructions. Computing idle lanes too, and dropping their results, is quicker than
// stepping around them.
#pragma once

#include "ptx/basics.hpp"

namespace sim {

inline constexpr Row kLaneBits = [] {
  Row bits{};
  for (int lane = 0; lane < kWarpSize; ++lane) bits[lane] = lane_bit(lane);
  return bits;
}();

/// `value_of` may read `out` only in the lane that it is asked about.
template <class ValueOf>
[[gnu::always_inline]] inline void set_all_lanes(Row& out, ValueOf value_of) {
#pragma GCC ivdep
#pragma GCC unroll 8
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) out[lane] = value_of(lane);
}

inline void copy_lanes(Row& out, LaneMask lanes, const Row& in) {
  set_all_lanes(out, [&](std::size_t lane) {
    const u64 kept = -u64{(kLaneBits[lane] & lanes) == 0};
    return (out[lane] & kept) | (in[lane] & ~kept);
  });
}

/// Asks `value_of` about every lane, and keeps the answers for `lanes`.
template <class ValueOf>
[[gnu::always_inline]] inline void set_lanes(Row& out, LaneMask lanes, ValueOf value_of) {
  Row spare;
  set_all_lanes(lanes == kAllLanes ? out : spare, value_of);
  if (lanes != kAllLanes) copy_lanes(out, lanes, spare);
}

inline void fill_lanes(Row& out, LaneMask lanes, u64 value) {
  set_lanes(out, lanes, [value](std::size_t) { return value; });
}

/// The bitwise or of all lanes' values.
template <class ValueOf>
[[gnu::always_inline]] inline u64 bits_of_any_lane(ValueOf value_of) {
  u64 bits = 0;
#pragma GCC unroll 8
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) bits |= value_of(lane);
  return bits;
}

template <class Test>
[[gnu::always_inline]] inline LaneMask lanes_where(Test test) {
  return static_cast<LaneMask>(
      bits_of_any_lane([&](std::size_t lane) { return kLaneBits[lane] & -u64{test(lane)}; }));
}

}  // namespace sim
