#pragma once

#include <optional>
#include <string>

#include "model/messages.hpp"

namespace kernelcraft {

struct Gate {
  std::optional<double> required;
  std::optional<double> gold;
  std::string why_none;  // where nothing is required
};

// The marks for one GPU. `measured` is what the references reached just now, if this copy of the
// course has them; otherwise the plan's calibration stands in.
Gate choose_gate(const Plan& plan, const std::string& gpu_name,
                 std::optional<ReferenceSpeedups> measured);

}  // namespace kernelcraft
