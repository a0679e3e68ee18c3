#pragma once

// Starts a new exercise as a copy of the small, complete one in tools/new-exercise.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kernelcraft {

struct NewExercise {
  std::string id;
  std::string chapter = "90-extra";
  std::optional<std::filesystem::path> private_folder{};  // left out: in the course itself
};

// Returns the files that it wrote. It overwrites none, and writes nothing if it refuses.
std::vector<std::filesystem::path> scaffold(const std::filesystem::path& root,
                                            const NewExercise& wanted);

}  // namespace kernelcraft
