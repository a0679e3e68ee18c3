#pragma once

#include <cfenv>

#include "sim/program/kernel.hpp"

namespace sim {

/// Sets the host's rounding mode while it lives. The compiler may move arithmetic across that, so
/// keep the arithmetic in a function that is not inlined.
class HostRounding {
 public:
  explicit HostRounding(Rounding rounding) {
    constexpr std::array kModes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    std::fesetround(kModes.at(static_cast<std::size_t>(rounding)));
  }
  ~HostRounding() { std::fesetround(FE_TONEAREST); }
  HostRounding(const HostRounding&) = delete;
  HostRounding& operator=(const HostRounding&) = delete;
};

}  // namespace sim
