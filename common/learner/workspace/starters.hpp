#pragma once

#include <filesystem>
#include <string>

#include "judge/catalog/exercise.hpp"

namespace kernelcraft {

// The starter as the course published it, whatever has been done to the file since.
std::string published_starter(const std::filesystem::path& root, const Exercise& exercise);

bool starter_was_edited(const std::filesystem::path& root, const Exercise& exercise);

}  // namespace kernelcraft
