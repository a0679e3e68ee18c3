#pragma once

// Keeps what nvcc made of a file, for a learner to read.

#include <string>
#include <vector>

#include "judge/compile/nvcc.hpp"

namespace kernelcraft {

struct Artefact {
  fs::path path;
  std::string description;
};

// Replaces `folder`. The files come in the order in which nvcc makes them. With `disassemble`,
// cuobjdump is fetched if need be, and each cubin gets a listing of its machine code.
std::vector<Artefact> keep_artefacts(const Course& course, const Compilation& compilation,
                                     const fs::path& folder, bool disassemble);

}  // namespace kernelcraft
