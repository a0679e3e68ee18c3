#pragma once

#include <optional>
#include <string>

#include "judge/compile/vendor.hpp"

namespace kernelcraft {

// Why no GPU of this compute capability can run kernels here, or nothing if one can. `gpu` names
// one as CUDA_VISIBLE_DEVICES does; otherwise it is the first. Throws CourseError if it is broken.
std::optional<std::string> why_no_gpu(const Course& course, Capability needed = {},
                                      const std::optional<std::string>& gpu = std::nullopt);

// The same as a whole sentence.
std::optional<std::string> probe_gpu(const Course& course, Capability needed = {});

}  // namespace kernelcraft
