#pragma once

#include <filesystem>
#include <vector>

#include "judge/catalog/exercise.hpp"

namespace kernelcraft {

// The files of an exercise and those that its chapter shares, without pages and pictures.
std::vector<std::filesystem::path> files_of(const Exercise& exercise);

// Of those, what an answer is compiled with and what its test reads: no implementation, no test.
std::vector<std::filesystem::path> files_in_sight_of_answers(const Exercise& exercise);

}  // namespace kernelcraft
