#pragma once

#include <string>

#include "model/sim_report.hpp"

namespace kernelcraft {

// A table of what each source line did on the simulator.
std::string render_line_counts(const std::vector<SimReport::Line>& lines);

// The same, with the number of launches.
std::string render_counts(const SimReport& report);

}  // namespace kernelcraft
