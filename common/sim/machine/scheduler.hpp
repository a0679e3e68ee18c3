#pragma once

#include <functional>
#include <list>
#include <memory>

#include "sim/machine/model.hpp"
#include "sim/memory/history.hpp"

namespace sim {

class Grid;
struct Device;
struct Task;
using TaskPtr = std::shared_ptr<Task>;

/// Thrown once a limit of the simulator is in the report, to stop all work.
struct Abandoned {};

/// What findings call an action. Only a library's call has a site.
struct Actor {
  std::string name = "A copy or fill";
  SiteId site = 0;
};

/// One piece of work in a stream: a kernel, or else an action such as a copy.
struct Task {
  Task();
  ~Task();
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  /// Learns what a task that it has waited for knows.
  void follow(const Task& earlier);
  /// What precedes its threads when they start.
  const Clock& known_at_start() const { return primary ? known_before_wait : known; }

  const u64 serial;  ///< Rises with each task that is made.
  u64 root_serial;   ///< Of the task that the host queued: this one, or its ancestor.
  Launch launch;
  std::function<void()> action;
  Actor actor;
  bool from_graph = false, is_library_call = false;
  u64 host_bytes = 0;     ///< That it copies to or from the host.
  Clock known;            ///< What precedes the task. Once complete, the task itself as well.
  bool complete = false;  ///< Including all that it has launched.
  Clock copies;           ///< Those that end before the task does. See CopyOrder.

  /// The serial number of the kernel that this one may overlap, by a programmatic dependent launch.
  /// Its threads learn `known` only at griddepcontrol.wait.
  std::optional<u64> primary;
  Clock known_before_wait;
  Clock known_to_dependents;  ///< What precedes a kernel that overlaps this one.

  // The scheduler's own.
  std::unique_ptr<Grid> grid;
  std::optional<u32> grid_id;
  ThreadId transfer_thread = 0;  ///< Stands for an action in the history of memory.
  bool may_overlap = false;
  bool awaited = false;
  std::vector<TaskPtr> waits_for;
  bool finished = false;
  bool is_pending =
      false;  ///< A child keeps its place among the pending launches until its own have ended.
  u32 blockers = 0;
  u32 open_children = 0;
  TaskPtr parent;
  std::vector<TaskPtr> followers;
  std::list<TaskPtr> tail_launches;
};

/// Runs launches in its own way, in place of the scheduler.
class Sampler {
 public:
  virtual ~Sampler() = default;
  /// Is asked about every task when its turn has come. True if it has run it.
  virtual bool takes_over(Task& task) = 0;
};

/// Runs tasks in an order that their dependencies allow, one at a time unless one has to wait.
class Scheduler {
 public:
  explicit Scheduler(Device& device) : device_(device) {}

  /// Null entries of `after` are ignored. A kernel that may start early overlaps the first.
  void submit(const TaskPtr& task, const std::vector<TaskPtr>& after);
  /// For work that the running grid launches.
  void submit_child(const TaskPtr& child, const std::vector<TaskPtr>& after);
  void submit_tail_launch(const TaskPtr& child);

  /// Makes a task that still waits for the running one wait for another as well.
  static void postpone(const TaskPtr& task, const TaskPtr& until);

  /// Runs until `goal` is complete or, with none, until nothing is left. Work that the goal does
  /// not need is put off. Returns early once threads have yielded `patience` times in a row with no
  /// change to memory. A fault drops all work and sets the device's sticky error.
  /// `is_observed` promises that whatever the host queues afterwards comes after this work.
  void run(u64 patience, const TaskPtr& goal = nullptr, bool is_observed = false);
  /// Reports the threads that are still waiting as a deadlock.
  void give_up();
  /// Drops all work, and makes `error` the sticky one.
  void abandon(cudaError_t error);

  bool idle() const { return ready_.empty(); }
  const Task& running() const { return *running_; }
  const TaskPtr& running_task() const { return running_; }
  u64 unfinished() const { return unfinished_; }
  u64 pending_children() const { return pending_children_; }

 private:
  std::size_t most_urgent() const;
  bool advance(Task& task);
  void finish(TaskPtr task);

  Device& device_;
  std::vector<TaskPtr> ready_;
  TaskPtr running_;
  bool is_observed_ = false;
  u64 unfinished_ = 0;
  u64 pending_children_ = 0;
};

}  // namespace sim
