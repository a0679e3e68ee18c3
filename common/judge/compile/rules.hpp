#pragma once

#include "judge/catalog/exercise.hpp"
#include "judge/compile/nvcc.hpp"
#include "model/check.hpp"

namespace kernelcraft {

// Judges what the compiler made of an answer: the headers that it read, the functions that the
// module imports, and its PTX. The source's comments and names play no part.
Check check_rules(const Course& course, const Exercise& exercise, const fs::path& source,
                  const Compilation& compilation);

}  // namespace kernelcraft
