#pragma once

#include <array>

#include "judge/catalog/exercise.hpp"

namespace kernelcraft {

// The libraries that tools/fetch can get, and so those that an exercise may need. Meson reads
// them from tools/toolchain/libraries.txt.
inline constexpr std::array kFetchedLibraries{KERNELCRAFT_FETCHED_LIBRARIES};

// Reads `folder`/exercise.toml. An error names the file, the line and the key.
Exercise read_manifest(const std::filesystem::path& folder);

}  // namespace kernelcraft
