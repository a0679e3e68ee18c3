// What work asks of each part of a GPU.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "model/gpu_rates.hpp"
#include "ptx/basics.hpp"

namespace sim {

using kernelcraft::GpuRates;

enum class Unit : u8 {
  // Each SM has its own of these.
  Issue,
  Float,
  Integer,
  Multiply,
  Double,
  Special,
  Tensor,
  Texture,
  Shared,
  L1,  ///< Takes turns with shared memory, which is part of the same storage.
  Port,
  // All SMs share these.
  L2,
  Memory,
  Atomics,
  // No part, but the time for which warps wait for results.
  Stall,
};
constexpr std::size_t kUnits = static_cast<std::size_t>(Unit::Stall) + 1;

/// For how many cycles each unit is busy.
struct Demand {
  double& operator[](Unit unit) { return cycles[static_cast<std::size_t>(unit)]; }
  double operator[](Unit unit) const { return cycles[static_cast<std::size_t>(unit)]; }

  void add(const Demand& other, double times) {
    for (std::size_t unit = 0; unit < kUnits; ++unit) cycles[unit] += times * other.cycles[unit];
  }
  double load_on(Unit unit) const {
    const bool is_storage = unit == Unit::Shared || unit == Unit::L1;
    return is_storage ? (*this)[Unit::Shared] + (*this)[Unit::L1] : (*this)[unit];
  }
  Unit busiest(Unit first, Unit last) const {
    const auto rank = [&](Unit unit) { return std::pair(load_on(unit), (*this)[unit]); };
    Unit best = first;
    for (u8 unit = static_cast<u8>(first); unit <= static_cast<u8>(last); ++unit) {
      if (rank(Unit{unit}) > rank(best)) best = Unit{unit};
    }
    return best;
  }
  Unit busiest_of_sm() const { return busiest(Unit::Issue, Unit::Port); }
  Unit busiest_of_gpu() const { return busiest(Unit::L2, Unit::Atomics); }

  std::array<double, kUnits> cycles{};
};

/// The time of two things that overlap. It is near the longer one's, and furthest above that when
/// they are equal, because then each often finds the other in its way.
inline double overlapped(double one, double other) {
  constexpr double kSharpness = 4;
  const double longer = std::max(one, other);
  if (longer == 0) return 0;
  return longer * std::pow(1 + std::pow(std::min(one, other) / longer, kSharpness), 1 / kSharpness);
}

}  // namespace sim
