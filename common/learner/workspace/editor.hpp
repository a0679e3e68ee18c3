#pragma once

#include <filesystem>

#include "judge/catalog/exercise.hpp"
#include "judge/course.hpp"

namespace kernelcraft {

// Tells clangd how each answer in the workspace is compiled. It does nothing if what it wrote
// before knows this exercise, and the toolchain is the same.
void prepare_editor(const Course& course, const std::filesystem::path& workspace,
                    const Exercise& exercise);

}  // namespace kernelcraft
