#pragma once

#include <cfenv>

#include "sim/program/kernel.hpp"

namespace sim {

/// Evaluates `function` under a rounding mode of the host. Going through volatile variables keeps
/// the compiler from moving the arithmetic across the change of mode.
template <class Function, class... Inputs>
auto with_rounding(Rounding rounding, Function function, Inputs... inputs) {
  if (rounding == Rounding::Nearest) return function(inputs...);
  constexpr std::array kModes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  const auto opaque = [](auto value) {
    const volatile auto copy = value;
    return copy;
  };
  std::fesetround(kModes.at(static_cast<std::size_t>(rounding)));
  const auto result = opaque(function(opaque(inputs)...));
  std::fesetround(FE_TONEAREST);
  return result;
}

}  // namespace sim
