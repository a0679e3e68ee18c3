#pragma once

#include <string>
#include <vector>

#include "model/observation.hpp"

namespace kernelcraft {

struct Counted {
  std::string name;  // "yours", "starter"
  Observation observation;
};

// The totals of each counter side by side. Those that ran another problem than the first are named
// and left out.
std::string render_comparison(const std::vector<Counted>& counted);

}  // namespace kernelcraft
