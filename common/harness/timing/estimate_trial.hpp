#pragma once

// A test process whose purpose is to estimate makes one call on the timed problem, and ends.

#include "harness/problem.hpp"
#include "model/estimate.hpp"
#include "sim/control.h"

namespace kernelcraft {

TimeEstimate as_estimate(const std::string& shape, const kernelcraft_sim_time& time);

[[noreturn]] void estimate_and_exit(Problem& problem);

}  // namespace kernelcraft
