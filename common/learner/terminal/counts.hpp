#pragma once

#include <string>

#include "model/sim_report.hpp"

namespace kernelcraft {

// A table of what each source line did on the simulator.
std::string render_counts(const SimReport& report);

}  // namespace kernelcraft
