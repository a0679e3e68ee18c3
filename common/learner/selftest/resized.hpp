#pragma once

#include <vector>

#include "learner/selftest/expectation.hpp"

namespace kernelcraft {

// The plain solution with smaller blocks, and with smaller tiles, where constants set their sizes.
// Most are still right, and the change in their time is a test of its estimate.
std::vector<Expectation> resized_answers(const std::filesystem::path& root,
                                         const Exercise& exercise);

}  // namespace kernelcraft
