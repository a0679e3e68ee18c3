#include "base/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace kernelcraft {
namespace {

// Containers and batch schedulers grant fewer cores than the machine has.
std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job,
                  std::size_t limit) {
  const std::size_t workers = std::min({count, usable_cores(), limit == 0 ? count : limit});
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) job(index);
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1; i < workers; ++i) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  work();
  for (auto& helper : helpers) helper.get();
}

void parallel_ranges(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& job) {
  parallel_for((count + grain - 1) / grain, [&](std::size_t range) {
    job(range * grain, std::min(count, (range + 1) * grain));
  });
}

}  // namespace kernelcraft
