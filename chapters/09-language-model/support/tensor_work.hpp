#pragma once

// What the tests of the kernels that run on tensor cores share.

#include <cstdint>

#include <fmt/format.h>

#include "harness/efficiency.hpp"
#include "harness/simulator.hpp"
#include "harness/tolerance.hpp"
#include "harness/values.hpp"

namespace kernelcraft {

// For an element that an oracle has no time for. It must have been written all the same.
inline constexpr Approximately kAnyFiniteNumber{0, 1e38};

// A GPU multiplies far more than the host can check, so of a problem with `products` multiply-adds
// an oracle takes items at random. What the simulator had time to compute, it can check in full.
class SpotCheck {
 public:
  SpotCheck(std::uint64_t products, std::uint64_t key)
      : one_in_(is_simulated() ? 1 : products / kAffordable + 1), key_(key) {}

  bool has(std::uint64_t item) const { return random_bits(key_, item) % one_in_ == 0; }

 private:
  static constexpr std::uint64_t kAffordable = 1 << 28;

  std::uint64_t one_in_;
  std::uint64_t key_;
};

inline Outcome on_tensor_cores(const SimReport& counts, std::uint64_t products) {
  const std::uint64_t found = counts.total().matrix_multiply_adds;
  if (found >= products) return {};
  return {fmt::format("Only {} of the {} multiply-adds use the tensor cores.", found, products)};
}

// Counts of the bytes that are asked for, however they are spread over sectors.
inline std::uint64_t bytes_loaded(const Counts& counts) {
  return 32 * counts.global_loads.ideal_cost;
}
inline std::uint64_t bytes_stored(const Counts& counts) {
  return 32 * counts.global_stores.ideal_cost;
}

}  // namespace kernelcraft
