#pragma once

// Sets what a test's process reported beside what others saw. See harness/checks/exhibits.hpp.

#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "model/check.hpp"

namespace kernelcraft {

// A failed check, if the referee refutes a test case that was reported as passed, or not at all.
std::optional<Check> objection_to(const std::vector<Check>& reported,
                                  const std::vector<Check>& refereed);

// Says why, if calls that took this long by the runner's clock cannot have had the reported time.
std::optional<std::string> doubt_about(const Speed& reported, std::vector<Seconds> calls);

}  // namespace kernelcraft
