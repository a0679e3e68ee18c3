#pragma once

// The models of GPUs that estimates are made for. The course's own are in common/model/gpus, and
// those that the user has measured in gpu-models.

#include <optional>
#include <string>

#include "base/files.hpp"
#include "judge/course.hpp"
#include "model/estimate.hpp"
#include "model/messages.hpp"

namespace kernelcraft {

inline constexpr const char* kModelFolder = "gpu-models";
inline constexpr const char* kDefaultModelFile = "gpu-models/default";
inline constexpr const char* kNoModel = "none";

// "NVIDIA H100 80GB HBM3" is "h100-80gb-hbm3".
std::string model_name_for(const std::string& gpu);

// `name` is a model's name, the first words of just one, or else a path from `folder`. The result
// is empty only for kNoModel.
std::optional<GpuModel> load_gpu_model(const fs::path& root, const std::string& name,
                                       const fs::path& folder = {});

// The one that the file kDefaultModelFile names, or the H100's if there is no such file.
std::optional<GpuModel> default_gpu_model(const fs::path& root);

// That of the GPU with exactly this name, if there is one.
std::optional<GpuModel> model_of_device(const fs::path& root, const std::string& device);

// What the solutions gain on each GPU, by the user's calibration.json, or else by the course's.
CalibratedSpeedups measured_speedups(const fs::path& root, const std::string& exercise);

// Runs the microbenchmarks on this machine's GPU, and returns the file that it has written.
fs::path measure_gpu_model(const Course& course);

}  // namespace kernelcraft
