#pragma once

// Tells whether another program used the GPU during a measurement. Only the course's own code is
// evidence, so that an answer cannot escape its gate by being erratic.

#include <functional>
#include <vector>

#include "harness/fault.hpp"

namespace kernelcraft {

struct Evidence {
  // Of each reference and the baseline.
  std::vector<std::vector<double>> times_ms;
  // From kernels::share_of_time_lost(), between the rounds. A program that is always busy slows
  // every sample alike, which the times alone would not show.
  std::vector<double> shares_lost;
};

bool is_disturbed(const Evidence& evidence);

struct Measurement {
  Fault fault{};  // of the answer
  bool was_disturbed = false;
};

// Measures until it goes undisturbed or shows a fault, but three times at most.
Measurement measure_until_quiet(const std::function<Measurement()>& measure,
                                const std::function<void()>& pause);

}  // namespace kernelcraft
