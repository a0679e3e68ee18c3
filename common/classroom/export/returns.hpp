#pragma once

// From a graded class to what its instructor and its students get. See docs/returning-grades.md.

#include <vector>

#include "classroom/commands/inputs.hpp"
#include "classroom/gradebook.hpp"

namespace kernelcraft {

struct Returned {
  std::vector<fs::path> files;       // those that are worth naming to the user
  std::vector<std::string> changes;  // since the last run, if there was one
};

// Also marks in `gradebook` the grades that the roster already holds.
Returned write_returns(Gradebook& gradebook, const ReturnInputs& inputs,
                       const ReturnOptions& options);

}  // namespace kernelcraft
