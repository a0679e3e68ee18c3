#include "sim/machine/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "sim/machine/deadlock.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/exploration.hpp"
#include "sim/machine/grid.hpp"

namespace sim {
namespace {

cudaError_t error_for(FindingKind kind) {
  switch (kind) {
    case FindingKind::Misaligned:
      return cudaErrorMisalignedAddress;
    case FindingKind::Assertion:
      return cudaErrorAssert;
    case FindingKind::Trap:
    case FindingKind::InvalidFree:
      return cudaErrorLaunchFailure;
    case FindingKind::BadWarpMask:
    case FindingKind::BadDescriptor:
    case FindingKind::BadRegisterCount:
      return cudaErrorIllegalInstruction;
    case FindingKind::Deadlock:
    case FindingKind::EndlessLoop:
      return cudaErrorLaunchTimeout;
    default:
      return cudaErrorIllegalAddress;
  }
}

u64 next_serial() {
  static u64 last = 0;
  return ++last;
}

void mark_awaited(Task* goal) {
  for (std::vector<Task*> pending{goal}; !pending.empty();) {
    Task* task = pending.back();
    pending.pop_back();
    if (!task || std::exchange(task->awaited, true)) continue;
    for (const TaskPtr& earlier : task->waits_for) pending.push_back(earlier.get());
  }
}

bool may_be_overlapped(const Task& task) {
  return std::ranges::any_of(task.followers,
                             [&](const TaskPtr& later) { return later->primary == task.serial; });
}

}  // namespace

Task::Task() : serial(next_serial()), root_serial(serial) {}

Task::~Task() {
  // A chain of tail launches can be too long to destroy by recursion.
  while (parent && parent.use_count() == 1) parent = TaskPtr(std::move(parent->parent));
}

void Task::follow(const Task& earlier) {
  known.join(earlier.known);
  if (!primary) return;
  known_before_wait.join(earlier.serial == primary ? earlier.known_to_dependents : earlier.known);
}

void Scheduler::submit(const TaskPtr& task, const std::vector<TaskPtr>& after) {
  ++unfinished_;
  constexpr int kFirstWithEarlyStart = 90;
  task->launch.may_start_early &= device_.model.capability >= kFirstWithEarlyStart;
  if (task->launch.may_start_early && !device_.checks_only_bounds && after.front() &&
      after.front()->launch.kernel) {
    task->primary = after.front()->serial;
    task->known_before_wait = task->known;
  }
  for (const TaskPtr& earlier : after) {
    if (!earlier) continue;
    if (earlier->complete) {
      task->follow(*earlier);
    } else {
      earlier->followers.push_back(task);
      task->waits_for.push_back(earlier);
      ++task->blockers;
    }
  }
  if (task->blockers == 0) ready_.push_back(task);
}

void Scheduler::submit_child(const TaskPtr& child, const std::vector<TaskPtr>& after) {
  child->parent = running_;
  child->awaited = running_->awaited;
  child->root_serial = running_->root_serial;
  ++running_->open_children;
  child->is_pending = child->launch.kernel != nullptr;
  pending_children_ += child->is_pending;
  submit(child, after);
}

void Scheduler::submit_tail_launch(const TaskPtr& child) {
  ++unfinished_;
  child->awaited = running_->awaited;
  child->root_serial = running_->root_serial;
  running_->tail_launches.push_back(child);
  child->is_pending = child->launch.kernel != nullptr;
  pending_children_ += child->is_pending;
}

void Scheduler::postpone(const TaskPtr& task, const TaskPtr& until) {
  std::erase_if(task->waits_for, [](const TaskPtr& earlier) { return earlier->complete; });
  until->followers.push_back(task);
  task->waits_for.push_back(until);
  ++task->blockers;
  if (task->awaited) mark_awaited(until.get());
}

/// The newest task goes first. That keeps few launches pending in a recursion, and makes work
/// overtake what it should have waited for.
std::size_t Scheduler::most_urgent() const {
  for (std::size_t index = ready_.size(); index-- > 0;) {
    if (ready_[index]->awaited) return index;
  }
  return ready_.size() - 1;
}

void Scheduler::run(u64 patience, const TaskPtr& goal, bool is_observed) {
  is_observed_ = is_observed;
  device_.idle = {};
  if (!goal) {
    for (const TaskPtr& task : ready_) task->awaited = true;
  }
  mark_awaited(goal.get());
  try {
    for (bool waited = false; !ready_.empty() && !(goal && goal->complete);) {
      const std::size_t choice = waited ? device_.random.below(ready_.size()) : most_urgent();
      running_ = ready_[choice];
      waited = !advance(*running_);
      if (!waited) {
        ready_.erase(ready_.begin() + static_cast<std::ptrdiff_t>(choice));
        finish(std::move(running_));
      } else if (device_.idle.yields >= patience) {
        return;
      }
    }
  } catch (const KernelAborted& aborted) {
    abandon(error_for(aborted.kind));
  } catch (const Abandoned&) {
    abandon(cudaErrorNotSupported);
  } catch (const Unsupported& limit) {
    device_.report.add_unsupported(limit.what());
    abandon(cudaErrorNotSupported);
  } catch (const std::bad_alloc&) {
    abandon(cudaErrorNotSupported);
    device_.report.add_unsupported("a kernel whose checks need more memory than the host has");
  }
}

bool Scheduler::advance(Task& task) {
  if (device_.sampler && device_.sampler->takes_over(task)) return true;
  if (!task.launch.kernel) {
    if (!task.action) return true;
    if (!task.parent) {
      Timeline& timeline = device_.timeline;
      task.may_overlap |= !timeline.open_host_grid(task.known) || ready_.size() > 1;
      task.grid_id = timeline.add_grid({}, {}, {});
      task.transfer_thread = timeline.add_block(*task.grid_id, 0) * kMaxBlockThreads;
    }
    task.action();
    return true;
  }
  if (!task.grid) {
    task.known_to_dependents = task.known_at_start();
    const bool follows_all =
        !task.parent && device_.timeline.open_host_grid(task.known_at_start()) && !task.primary;
    const Schedule schedule = device_.schedule ? *device_.schedule : explore(device_, task);
    const bool precedes_all = is_observed_ && ready_.size() == 1 && !may_be_overlapped(task);
    if (follows_all && precedes_all && schedule == Schedule::Seeded &&
        run_speculatively(device_, task)) {
      task.grid_id = device_.timeline.add_grid({}, {}, {});
      return true;
    }
    task.grid = std::make_unique<Grid>(device_, task, schedule);
    task.grid_id = task.grid->id;
  }
  return task.grid->run();
}

void Scheduler::finish(TaskPtr task) {
  ++device_.changes;
  task->finished = true;
  task->action = nullptr;
  task->waits_for.clear();
  --unfinished_;
  if (task->grid_id) task->known.raise(Clock::Level::Grid, *task->grid_id, device_.timeline.tick());
  task->grid.reset();
  // Completing a task may complete its parent, and so on upwards.
  while (task && task->finished && task->open_children == 0) {
    pending_children_ -= std::exchange(task->is_pending, false);
    if (!task->tail_launches.empty()) {
      const TaskPtr tail = task->tail_launches.front();
      task->tail_launches.pop_front();
      tail->known.join(task->known);
      tail->parent = task;
      ++task->open_children;
      return ready_.push_back(tail);
    }
    task->complete = true;
    for (const TaskPtr& follower : std::exchange(task->followers, {})) {
      follower->follow(*task);
      if (--follower->blockers == 0) ready_.push_back(follower);
    }
    if (task->parent) {
      task->parent->known.join(task->known);
      --task->parent->open_children;
    } else if (task->grid_id) {
      device_.timeline.close_host_grid(*task->grid_id, task->known);
    }
    task = TaskPtr(std::move(task->parent));
  }
}

void Scheduler::give_up() {
  // A producer that polls for ever is only the consequence of consumers that cannot go on.
  try {
    if (running_->grid) running_->grid->fail_if_warpgroup_is_stuck();
  } catch (const KernelAborted& aborted) {
    return abandon(error_for(aborted.kind));
  }
  device_.report.add(explain_deadlock(device_, running_->grid.get()));
  abandon(error_for(FindingKind::Deadlock));
}

void Scheduler::abandon(cudaError_t error) {
  device_.observers.tell(&Observer::work_dropped);
  device_.sticky_error = error;
  device_.report.schedule = nullptr;
  device_.timeline.forget_open_grids();
  pending_children_ = unfinished_ = 0;
  running_.reset();
  // Tasks refer to each other, so take them apart.
  while (!ready_.empty()) {
    const TaskPtr task = std::move(ready_.back());
    ready_.pop_back();
    task->complete = true;
    task->grid.reset();
    task->waits_for.clear();
    for (TaskPtr& follower : std::exchange(task->followers, {}))
      ready_.push_back(std::move(follower));
    if (task->parent) ready_.push_back(std::move(task->parent));
  }
}

}  // namespace sim
