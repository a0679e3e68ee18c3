#include "sim/exec/exploration.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include <sys/wait.h>

#include "sim/exec/device.hpp"
#include "sim/exec/grid.hpp"

namespace sim {
namespace {

constexpr u32 kLaunchesOfEachKernel = 2;
constexpr u64 kStepsOfTrial = 500'000;
constexpr u64 kYieldsOfTrial = 2000;
constexpr int kFoundFault = 101;

/// Set in a trial, which has to end from deep inside the machine.
const Device* tried_device = nullptr;
std::size_t findings_before = 0;

[[noreturn]] void end_trial() {
  std::_Exit(tried_device->report.finding_count() > findings_before ? kFoundFault : EXIT_SUCCESS);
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

bool shows_fault(Device& device, Task& task, Schedule schedule) {
  const pid_t trial = fork();
  if (trial == 0) run_trial(device, task, schedule);
  int status = 0;
  while (trial > 0 && waitpid(trial, &status, 0) < 0 && errno == EINTR) continue;
  return WIFEXITED(status) && WEXITSTATUS(status) == kFoundFault;
}

}  // namespace

Schedule explore(Device& device, Task& task) {
  const Launch& launch = task.launch;
  const bool is_one_warp = launch.grid.volume() == 1 && launch.block.volume() <= kWarpSize;
  if (launch.kernel->communication == Communication::None || is_one_warp ||
      device.explorations[launch.kernel]++ >= kLaunchesOfEachKernel) {
    return Schedule::Seeded;
  }
  for (std::size_t index = 0; index < kScheduleNames.size(); ++index) {
    const auto schedule = static_cast<Schedule>(index);
    if (shows_fault(device, task, schedule)) return schedule;
  }
  return Schedule::Seeded;
}

}  // namespace sim
