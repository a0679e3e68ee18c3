#include "judge/run/gpu_models.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/run/calibration.hpp"
#include "judge/run/gpu_turn.hpp"

namespace kernelcraft {
namespace {

constexpr std::uintmax_t kMostModelBytes = 1 << 20;
constexpr const char* kRatesTarget = "common/harness/gpu-rates";
constexpr const char* kShippedModelFolder = "common/model/gpus";
constexpr const char* kUsualGpu = "NVIDIA H100 80GB HBM3";

// By name. One that was measured on this machine takes the place of the course's.
std::map<std::string, fs::path> model_files(const fs::path& root) {
  std::map<std::string, fs::path> files;
  for (const char* folder : {kShippedModelFolder, kModelFolder}) {
    std::error_code has_none;
    for (const auto& entry : fs::directory_iterator(root / folder, has_none)) {
      if (entry.path().extension() == ".json") files[entry.path().stem()] = entry.path();
    }
  }
  return files;
}

fs::path find_model(const fs::path& root, const std::string& name, const fs::path& folder) {
  const std::map<std::string, fs::path> files = model_files(root);
  const std::string wanted = model_name_for(name);
  if (files.contains(wanted)) return files.at(wanted);
  if (fs::is_regular_file(folder / name)) return folder / name;
  const auto names = std::views::keys(files);
  const std::vector<std::string> known(names.begin(), names.end());
  std::vector<std::string> fitting = known;
  std::erase_if(fitting, [&](const std::string& each) { return !each.starts_with(wanted + "-"); });
  if (fitting.size() == 1) return files.at(fitting.front());
  if (!fitting.empty())
    throw CourseError(fmt::format("\"{}\" fits several GPUs: {}.", name, join(fitting, ", ")));
  throw CourseError(
      fmt::format("\"{}\" is neither a file nor the name of a GPU's model. The course has: {}.\n"
                  "./course calibrate writes one on a machine that has the GPU.",
                  name, join(known, ", ")));
}

GpuModel read_model(const fs::path& file) {
  try {
    if (fs::file_size(file) > kMostModelBytes) throw CourseError("it is larger than 1 MiB");
    return parse_gpu_model(read_file(file));
  } catch (const std::exception& error) {
    throw CourseError(fmt::format("{} cannot be read as the model of a GPU: {}.", shown(file),
                                  without_error_code(error.what())));
  }
}

}  // namespace

std::string model_name_for(const std::string& gpu) {
  std::string name;
  for (const unsigned char letter : replace_all(replace_all(gpu, "NVIDIA ", ""), "GeForce ", ""))
    name += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : '-';
  return name;
}

std::optional<GpuModel> load_gpu_model(const fs::path& root, const std::string& name,
                                       const fs::path& folder) {
  if (model_name_for(name) == kNoModel) return std::nullopt;
  return read_model(find_model(root, name, folder));
}

std::optional<GpuModel> default_gpu_model(const fs::path& root) {
  const fs::path file = root / kDefaultModelFile;
  if (!fs::exists(file)) return model_of_device(root, kUsualGpu);
  const std::string name(trim(normalize_text(read_file(file))));
  try {
    return load_gpu_model(root, name, file.parent_path());
  } catch (const CourseError& error) {
    throw CourseError(fmt::format("In {}: {}", shown(file), error.what()));
  }
}

std::optional<GpuModel> model_of_device(const fs::path& root, const std::string& device) {
  const std::map<std::string, fs::path> files = model_files(root);
  const auto found = files.find(model_name_for(device));
  if (found == files.end()) return std::nullopt;
  return read_model(found->second);
}

CalibratedSpeedups measured_speedups(const fs::path& root, const std::string& exercise) {
  CalibratedSpeedups speedups = read_calibration(root, exercise);
  speedups.merge(read_calibration(root / kShippedModelFolder / "speedups", exercise));
  return speedups;
}

fs::path measure_gpu_model(const Course& course) {
  build_targets(course, {kRatesTarget, "gpu-probe"});
  const Command command{.arguments = {course.build_dir / kRatesTarget},
                        .environment = course.runtime_environment(),
                        .time_limit = Seconds(300)};
  const Exit exit = in_gpu_turn(course, command, [&] { return run(command); });
  try {
    if (!exit.succeeded()) throw CourseError(std::string(trim(exit.output)));
    const GpuModel model = parse_gpu_model(exit.output);
    fs::path file = course.root / kModelFolder / (model_name_for(model.name) + ".json");
    write_file(file, gpu_model_json(model));
    return file;
  } catch (const std::exception& error) {
    throw CourseError(fmt::format("The microbenchmarks gave no model of this GPU: {}",
                                  without_error_code(error.what())));
  }
}

}  // namespace kernelcraft
