#pragma once

// The models of GPUs that estimates are made for, and the folder gpu-models that holds them.

#include <optional>
#include <string>

#include "base/files.hpp"
#include "judge/course.hpp"
#include "model/estimate.hpp"

namespace kernelcraft {

inline constexpr const char* kModelFolder = "gpu-models";
inline constexpr const char* kDefaultModelFile = "gpu-models/default";

// "NVIDIA H100 80GB HBM3" is "h100-80gb-hbm3".
std::string model_name_for(const std::string& gpu);

// `name` is a model's name, the first words of just one, or else a path from `folder`.
GpuModel load_gpu_model(const fs::path& root, const std::string& name, const fs::path& folder = {});

// The one that the file kDefaultModelFile names, if there is such a file.
std::optional<GpuModel> default_gpu_model(const fs::path& root);

// Runs the microbenchmarks on this machine's GPU, and returns the file that it has written.
fs::path measure_gpu_model(const Course& course);

}  // namespace kernelcraft
