#include "judge/run/gpu_probe.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "judge/compile/ninja.hpp"

namespace kernelcraft {

std::optional<std::string> why_no_gpu(const Course& course, Capability needed,
                                      const std::optional<std::string>& gpu) {
  build_targets(course, {"gpu-probe"});
  Command command{.arguments = {course.build_dir / "gpu-probe"},
                  .environment = course.runtime_environment(),
                  .time_limit = Seconds(120)};
  if (needed.number != 0) command.arguments.push_back(text_of(needed));
  if (gpu) command.environment["CUDA_VISIBLE_DEVICES"] = *gpu;
  const Exit probe = run(command);
  if (probe.succeeded()) return std::nullopt;
  if (probe.code == 77) return std::string(trim(probe.output));
  throw CourseError("The GPU does not work. " + probe.output);
}

std::optional<std::string> probe_gpu(const Course& course, Capability needed) {
  const std::optional<std::string> reason = why_no_gpu(course, needed);
  return reason ? std::optional("No GPU can be used: " + *reason + ".") : std::nullopt;
}

}  // namespace kernelcraft
