#pragma once

// What the course itself consists of, as common/published.txt lists it. Anything else in
// its folder is the instructor's own.

#include <vector>

#include "base/files.hpp"
#include "judge/catalog/exercise.hpp"

namespace kernelcraft {

// Paths from the root: files, and the folders of exercises.
std::vector<fs::path> published_paths(const fs::path& root);

bool is_published(const fs::path& root, const Exercise& exercise);

}  // namespace kernelcraft
