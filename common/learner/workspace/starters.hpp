#pragma once

#include <filesystem>
#include <string>

#include "judge/catalog/exercise.hpp"

namespace kernelcraft {

// The starter as the course published it, whatever has been done to the file since.
std::string published_starter(const std::filesystem::path& root, const Exercise& exercise);

bool starter_was_edited(const std::filesystem::path& root, const Exercise& exercise);

// Whether git knows the file, byte for byte, as the starter of this or of an earlier commit.
bool was_once_the_starter(const Exercise& exercise, const std::filesystem::path& file);

}  // namespace kernelcraft
