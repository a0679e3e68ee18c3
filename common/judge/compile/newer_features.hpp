#pragma once

// A source may use what the grading GPU offers, even where the GPU at hand is too old for it.

#include <functional>
#include <optional>
#include <string>

#include "judge/compile/nvcc.hpp"

namespace kernelcraft {

// Hopper. tools/toolchain/gpu.sh builds for it where there is no GPU.
inline constexpr int kGradingCapability = 90;

// Something that a source uses, and that an architecture of this build lacks.
struct NewerFeature {
  int compiled_for = 0;     // the oldest GPU that can run the source as it was compiled instead
  std::string explanation;  // names the feature, and the compute capability that it needs
};

struct FittedCompilation {
  Compilation compilation;
  std::optional<NewerFeature> newer_feature{};
};

// Compiles for the course's architectures or, if only their age is in the way, for newer ones.
FittedCompilation compile_with_newer_features(
    const Course& course, const std::function<Compilation(const Course&)>& compile);

// What the compiler missed, in its own words: "cp.async", "__reduce_min_sync".
std::string feature_missed_in(const std::string& diagnostics);

}  // namespace kernelcraft
