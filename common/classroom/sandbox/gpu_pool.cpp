#include "classroom/sandbox/gpu_pool.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "judge/compile/ninja.hpp"

namespace kernelcraft {
namespace {

constexpr int kNoGpu = 77;

Exit probe(const Course& course, const std::string& gpu, int capability) {
  Command command{.arguments = {course.build_dir / "gpu-probe", std::to_string(capability)},
                  .environment = course.runtime_environment(),
                  .time_limit = Seconds(120)};
  command.environment["CUDA_VISIBLE_DEVICES"] = gpu;
  return run(command);
}

}  // namespace

void GpuPool::borrow(const std::vector<std::string>& wanted,
                     const std::function<void(const std::string&)>& use) {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return std::ranges::find_first_of(free_, wanted) != free_.end(); });
  std::string gpu = *std::ranges::find_first_of(free_, wanted);
  std::erase(free_, gpu);
  lock.unlock();

  const auto give_back = [this](const std::string* used) {
    const std::scoped_lock turn(mutex_);
    free_.push_back(*used);
    returned_.notify_all();
  };
  const std::unique_ptr<std::string, decltype(give_back)> loan(&gpu, give_back);
  use(gpu);
}

std::vector<std::string> usable_gpus(const Course& course) {
  build_targets(course, {"gpu-probe"});
  const char* allowed = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string lines = replace_all(allowed == nullptr ? "" : allowed, ",", "\n");
  const std::vector<std::string_view> listed = split_lines(lines);

  std::vector<std::string> gpus;
  for (std::size_t i = 0; allowed == nullptr || i < listed.size(); ++i) {
    const std::string gpu = allowed == nullptr ? std::to_string(i) : std::string(listed[i]);
    const Exit exit = probe(course, gpu, 0);
    if (exit.succeeded()) {
      gpus.push_back(gpu);
    } else if (exit.code != kNoGpu) {
      throw CourseError("GPU " + gpu +
                        " does not work. Mend it, or leave it out of CUDA_VISIBLE_DEVICES. " +
                        exit.output);
    } else if (!contains(exit.output, "compute capability")) {
      break;  // there are no more; one that is merely too old may have a newer one behind it
    }
  }
  return gpus;
}

bool gpu_works(const Course& course, const std::string& gpu, int capability) {
  return probe(course, gpu, capability).succeeded();
}

}  // namespace kernelcraft
