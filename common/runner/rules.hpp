#pragma once

#include "catalog/exercise.hpp"
#include "protocol/check.hpp"
#include "runner/nvcc.hpp"

namespace kernelcraft {

// Judges what the compiler made of an answer: the headers that it read, the functions that the
// module imports, and its PTX. The source's comments and names play no part.
Check check_rules(const Course& course, const Exercise& exercise, const fs::path& source,
                  const Compilation& compilation);

}  // namespace kernelcraft
