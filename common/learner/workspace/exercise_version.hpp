#pragma once

#include <string>

#include "judge/catalog/exercise.hpp"

namespace kernelcraft {

// A fingerprint of what an exercise's verdicts depend on: its test, API, baseline and rules.
// Its pages, hints and demo do not count.
std::string version_of(const Exercise& exercise);

}  // namespace kernelcraft
