#include "judge/run/gpu_turn.hpp"

#include <mutex>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/text.hpp"
#include "base/turn.hpp"

namespace kernelcraft {
namespace {

// Numbers will not do: two users, or two of Slurm's jobs, may give one GPU different ones.
std::string uuid_of_gpu(const Course& course, const std::optional<std::string>& visible) {
  Command command{.arguments = {course.build_dir / "gpu-probe", "--uuid"},
                  .environment = course.runtime_environment(),
                  .time_limit = Seconds(120)};
  if (visible) command.environment["CUDA_VISIBLE_DEVICES"] = *visible;
  const Exit probe = run(command);
  const std::vector<std::string_view> lines = split_lines(probe.output);
  return probe.succeeded() && !lines.empty() ? std::string(lines.back()) : "";
}

struct KnownGpu {
  std::mutex in_use;  // by a thread of this process, which is nothing to tell the user about
  std::string uuid;
};

KnownGpu& known_gpu(const std::optional<std::string>& visible) {
  static std::mutex mutex;
  static std::map<std::optional<std::string>, KnownGpu> gpus;
  const std::scoped_lock lock(mutex);
  return gpus[visible];
}

Turn wait_for_gpu(const std::string& uuid) {
  Activity activity("Waiting for another check to finish with the GPU");
  int seconds_shown = 0;
  return Turn("gpu/" + uuid, [&](Seconds waited) {
    if (waited.count() >= seconds_shown + 1) activity.update(fmt::format("{} s", ++seconds_shown));
  });
}

}  // namespace

Exit in_gpu_turn(const Course& course, const Command& test, const std::function<Exit()>& start) {
  const auto chosen = test.environment.find("CUDA_VISIBLE_DEVICES");
  std::optional<std::string> visible;
  if (chosen != test.environment.end()) visible = chosen->second;

  KnownGpu& gpu = known_gpu(visible);
  std::unique_lock lock(gpu.in_use);
  if (gpu.uuid.empty()) gpu.uuid = uuid_of_gpu(course, visible);
  if (gpu.uuid.empty()) {
    lock.unlock();
    return start();  // the test will say why it has no GPU
  }
  const Turn turn = wait_for_gpu(gpu.uuid);
  return start();
}

}  // namespace kernelcraft
