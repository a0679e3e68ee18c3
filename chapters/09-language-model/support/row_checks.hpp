#pragma once

// What the tests of the kernels that stream through rows have in common.

#include <cstddef>
#include <cstdint>

#include <fmt/format.h>

#include "harness/efficiency.hpp"
#include "harness/values.hpp"

namespace kernelcraft {

// A column for an outlier, so that a sum which loses it is far off: the last column in row 0, the
// first in row 1, and any in the other rows.
inline std::size_t outlier_column(std::uint64_t key, std::size_t row, std::size_t cols) {
  if (row < 2) return row == 0 ? cols - 1 : 0;
  return random_bits(~key, row) % cols;
}

inline Outcome load_requests_within(const SimReport& counts, std::uint64_t limit) {
  return at_most(
      counts, [](const Counts& c) { return c.global_loads.requests; }, limit,
      "requests to load from global memory",
      "Narrow loads keep too few bytes in flight. Let each thread load 16 bytes at once.");
}

inline Outcome is_one_kernel(const SimReport& counts) {
  if (counts.launches.size() == 1) return {};
  return {fmt::format(
      "The call launches {} kernels.\nA decoder makes this call in every layer for every token, "
      "and on so little data a launch costs more than the work. Do it all in one kernel.",
      counts.launches.size())};
}

}  // namespace kernelcraft
