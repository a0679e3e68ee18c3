#pragma once

#include <string>
#include <vector>

#include "base/process.hpp"
#include "judge/compile/answer.hpp"

namespace kernelcraft {

// Builds an exercise's demo, and gives the command that runs it on an answer, on a GPU.
Command demo_invocation(const Course& course, const Exercise& exercise, const Answer& answer,
                        const std::vector<std::string>& arguments);

}  // namespace kernelcraft
