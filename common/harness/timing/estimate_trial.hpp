#pragma once

// A test process whose purpose is to estimate makes one call on the timed problem, and ends.

#include "harness/problem.hpp"

namespace kernelcraft {

// Makes the simulator present the plan's GPU. Call it before anything asks about the device.
void present_modelled_gpu();

[[noreturn]] void estimate_and_exit(Problem& problem);

}  // namespace kernelcraft
