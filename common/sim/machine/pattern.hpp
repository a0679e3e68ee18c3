// How the lanes of a request lie in memory. It is worked out once, and then the bounds check, the
// access itself and the observers each look at four places and not at 32.
#pragma once

#include "ptx/basics.hpp"

namespace sim {

/// Eight lanes are few enough for the rows of any usual block, and fill a vector register.
constexpr std::size_t kRunLanes = 8;

enum class Pattern : u8 {
  Scattered,  ///< Or some lanes are idle.
  Runs,       ///< In each group of eight lanes, each follows the one before with no gap.
  Repeats,    ///< In each group of eight lanes, all have the same address.
};

/// Four lanes of a row. The compiler finds the instructions for it on any processor.
using Quad [[gnu::vector_size(4 * sizeof(u64)), gnu::may_alias]] = u64;

inline const Quad& quad_at(const Row& row, std::size_t lane) {
  return *reinterpret_cast<const Quad*>(&row[lane]);
}
inline Quad& quad_at(Row& row, std::size_t lane) { return *reinterpret_cast<Quad*>(&row[lane]); }

/// For a request of all 32 lanes.
inline Pattern pattern_of(const Row& addresses, u64 bytes) {
  const Quad low_steps = Quad{0, 1, 2, 3} << std::countr_zero(bytes);
  const Quad high_steps = low_steps + 4 * bytes;
  Quad off_run{}, off_repeat{};
#pragma GCC unroll 4
  for (std::size_t first = 0; first < kWarpSize; first += kRunLanes) {
    const Quad low = quad_at(addresses, first) - addresses[first];
    const Quad high = quad_at(addresses, first + 4) - addresses[first];
    off_run |= (low ^ low_steps) | (high ^ high_steps);
    off_repeat |= low | high;
  }
  if ((off_run[0] | off_run[1] | off_run[2] | off_run[3]) == 0) return Pattern::Runs;
  const bool repeats = (off_repeat[0] | off_repeat[1] | off_repeat[2] | off_repeat[3]) == 0;
  return repeats ? Pattern::Repeats : Pattern::Scattered;
}

/// How many bytes each group of eight lanes covers, unless the request is scattered.
inline u64 group_bytes(Pattern pattern, u64 bytes) {
  return pattern == Pattern::Runs ? kRunLanes * bytes : bytes;
}

}  // namespace sim
