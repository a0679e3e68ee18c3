#include "sim/machine/exploration.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include <sys/wait.h>

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"

namespace sim {
namespace {

constexpr u32 kLaunchesOfEachKernel = 2;
constexpr u64 kStepsOfTrial = 500'000;
constexpr u64 kYieldsOfTrial = 2000;
constexpr std::size_t kMostInStatus = 100;

/// Set in a trial, which has to end from deep inside the machine.
const Device* tried_device = nullptr;
std::size_t findings_before = 0;

[[noreturn]] void end_trial() {
  const std::size_t found = tried_device->report.finding_count() - findings_before;
  std::_Exit(static_cast<int>(std::min(found, kMostInStatus)));
}

[[noreturn]] void run_trial(Device& device, Task& task, Schedule schedule) {
  tried_device = &device;
  findings_before = device.report.finding_count();
  device.ration =
      Ration{.last_step = device.steps + kStepsOfTrial, .stop = end_trial, .samples = false};
  device.idle = {};
  try {
    Grid grid(device, task, schedule);
    // A kernel that waits in vain may be waiting for the host or for another grid.
    while (!grid.run() && device.idle.yields < kYieldsOfTrial) continue;
  } catch (...) {  // NOLINT(bugprone-empty-catch): a fault is in the report by now.
  }
  end_trial();
}

pid_t start_trial(Device& device, Task& task, Schedule schedule) {
  const pid_t trial = fork();
  if (trial == 0) run_trial(device, task, schedule);
  return trial;
}

int findings_of(pid_t trial) {
  int status = 0;
  while (trial > 0 && waitpid(trial, &status, 0) < 0 && errno == EINTR) continue;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

}  // namespace

Schedule explore(Device& device, Task& task) {
  const Launch& launch = task.launch;
  const bool is_one_warp = launch.grid.volume() == 1 && launch.block.volume() <= kWarpSize;
  if (!launch.kernel->communicates_itself || is_one_warp || device.checks_only_bounds ||
      device.explorations[launch.kernel]++ >= kLaunchesOfEachKernel) {
    return Schedule::Seeded;
  }
  std::array<int, kScheduleNames.size()> found{};
  std::array<pid_t, kScheduleNames.size()> trials{};
  for (std::size_t started = 0, ended = 0; ended < trials.size(); ++ended) {
    for (; started < trials.size() && started - ended < device.cores; ++started)
      trials.at(started) = start_trial(device, task, static_cast<Schedule>(started));
    found.at(ended) = findings_of(trials.at(ended));
  }
  return static_cast<Schedule>(std::ranges::max_element(found) - found.begin());
}

}  // namespace sim
