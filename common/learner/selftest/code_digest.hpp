#pragma once

#include <cstdint>
#include <optional>

#include "judge/compile/nvcc.hpp"

namespace kernelcraft {

// Equal for two modules with the same PTX, line information aside, the same host code and the same
// options. Nothing where nvcc kept too little to tell.
std::optional<std::uint64_t> code_digest(const Compilation& compilation);

}  // namespace kernelcraft
