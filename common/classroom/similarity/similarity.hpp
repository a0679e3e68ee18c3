#pragma once

#include <filesystem>

#include "classroom/gradebook.hpp"

namespace kernelcraft {

// Adds to Mark::for_review where an answer closely matches a reference solution or a classmate's
// answer, or is a supplied file unchanged. It never changes a grade.
void flag_similar(Gradebook& gradebook, const std::filesystem::path& course_root);

}  // namespace kernelcraft
