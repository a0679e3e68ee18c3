// The time of a whole call, from the times of its kernels and copies and the order among them.
#pragma once

#include <map>
#include <vector>

#include "sim/machine/scheduler.hpp"
#include "sim/timing/launch_time.hpp"

namespace sim {

class CallTime {
 public:
  explicit CallTime(const GpuRates& gpu) : gpu_(gpu) {}

  // What the host does, in its order.
  void queued(const Task& task, const std::vector<TaskPtr>& after);
  void host_waited_for(const Task& task);
  void freed_memory() { steps_.push_back({.frees = true}); }

  /// Of a task that does something on the device.
  LaunchTime& time_of(const Task& task) { return times_[task.serial]; }

  /// Its bound and its line are those that take the most of it.
  LaunchTime total(bool with_allocations) const;

 private:
  struct Step {
    u64 task = 0;  ///< Zero if the host only waits.
    std::vector<u64> after = {};
    bool from_graph = false, frees = false;
  };

  const GpuRates& gpu_;
  std::vector<Step> steps_;
  std::map<u64, LaunchTime> times_;
};

}  // namespace sim
