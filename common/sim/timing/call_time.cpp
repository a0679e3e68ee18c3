#include "sim/timing/call_time.hpp"

#include <tuple>

namespace sim {

void CallTime::queued(const Task& task, const std::vector<TaskPtr>& after) {
  Step& step = steps_.emplace_back(Step{.task = task.serial, .from_graph = task.from_graph});
  for (const TaskPtr& earlier : after) {
    if (earlier) step.after.push_back(earlier->serial);
  }
}

void CallTime::host_waited_for(const Task& task) { steps_.push_back({.after = {task.serial}}); }

LaunchTime CallTime::total(bool with_allocations) const {
  std::map<u64, double> ends;
  double host = 0, device = 0, busy = 0, working = 0, allocating = 0;
  bool was_in_graph = false;
  for (const Step& step : steps_) {
    double start = 0;
    for (const u64 earlier : step.after) start = std::max(start, ends[earlier]);
    if (step.frees && with_allocations) {
      host += gpu_.allocation;
      allocating += gpu_.allocation;
    }
    if (step.task == 0) {
      if (start > host) host = start + gpu_.host_wait;
      continue;
    }
    const auto time = times_.find(step.task);
    const bool works = time != times_.end();
    if (step.from_graph ? !was_in_graph : works) host += gpu_.host_launch;
    was_in_graph = step.from_graph;
    if (works) {
      const double gap = start == 0 ? 0 : step.from_graph ? gpu_.graph_gap : gpu_.stream_gap;
      start = std::max(host, start + gap) + time->second.ns;
      busy += time->second.busy_ns;
      working += time->second.ns;
    }
    ends[step.task] = start;
    device = std::max(device, start);
  }

  std::map<std::tuple<std::string, std::string_view, SiteId>, LaunchTime> by_cause;
  for (const auto& [task, time] : times_) {
    const auto [sum, is_new] = by_cause.try_emplace({time.kernel, time.bound, time.site}, time);
    if (!is_new) sum->second.ns += time.ns;
  }
  LaunchTime total;
  for (const auto& [cause, time] : by_cause) {
    if (time.ns > total.ns) total = time;
  }
  const double ns =
      std::max({host, device, busy}) + std::max(0.0, gpu_.first_launch - gpu_.host_launch);
  if (ns > 2 * working)
    total = {.bound = 2 * allocating > ns - working ? "allocations" : "launches"};
  total.ns = ns;
  return total;
}

}  // namespace sim
