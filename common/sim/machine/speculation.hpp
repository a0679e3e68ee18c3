// Runs a launch on all cores, on the guess that its blocks leave each other alone.
//
// Most launches are faultless, and their blocks share only inputs and sums. Then the order of the
// blocks cannot matter, and nobody will ask for the history of memory. So workers take blocks as
// they come, and keep only the Claims that prove the guess. Atomics are applied in the order of the
// blocks.
//
// At anything else, be it a finding, a printf or two blocks at one word, all is undone and the
// launch runs on one core with the exact checks. Whether that happens does not depend on the number
// of cores, and neither does the result.
#pragma once

#include <map>
#include <set>
#include <thread>

#include "sim/machine/claims.hpp"
#include "sim/program/kernel.hpp"

namespace sim {

class Worker;
struct Device;
struct Task;

/// What the launches of one kernel have shown.
struct Lessons {
  bool needs_exact_run = false;
  bool needs_one_core = false;  ///< Its blocks use what each other's atomics have done.
  /// For regions that it both reads and writes, or in several widths: the narrowest, by address.
  std::map<u64, u32> cell_bytes;
};

/// How all workers treat a region. The first access decides, unless there is a lesson.
struct RegionPlan {
  enum class Kind : u8 {
    Input,    ///< Only read, so nothing is recorded.
    Sums,     ///< Only updated by atomics whose results are unused.
    Claimed,  ///< Anything else.
  };

  Kind kind;
  u32 cell_bytes;
  std::unique_ptr<Claims> claims;
};

/// Thrown in a worker when the run has to start again with a new lesson, or has been called off.
struct Restart {};

/// Consecutive clusters, which one worker runs.
struct Chunk {
  u64 first, end;
};

/// One attempt at a launch. It holds what the workers share.
class Speculation {
 public:
  enum class Outcome : u8 { Done, Restart, Refuted, OverRation };

  Speculation(Device& device, Task& task, Lessons& lessons, u64 seed);
  ~Speculation();
  Speculation(const Speculation&) = delete;
  Speculation& operator=(const Speculation&) = delete;

  /// Leaves no trace unless it is done.
  Outcome run();

  // For workers, in any thread.
  RegionPlan& plan_for(Region& region, RegionPlan::Kind kind, u32 bytes);
  [[noreturn]] void restart_on_one_core();
  [[noreturn]] void restart_with_cells(const Region& region, u32 bytes);
  void check_not_called_off() const;
  /// Empty once all are taken.
  std::optional<Chunk> take_chunk(u64 wanted);
  /// Calls the attempt off once the workers have used up the device's ration, if it has one.
  void spend(u64 steps);
  /// Returns how many clusters are done.
  u64 finish(Chunk chunk);
  /// Whether all chunks before this one are finished.
  bool is_first(Chunk chunk) const { return first_unfinished_.load() == chunk.first; }
  void wait_until_first(Chunk chunk) const;
  /// The launch has proved long enough to be worth more threads.
  void start_helpers();

  Device& device;
  Task& task;
  const u64 seed;
  const u64 clusters;
  const bool is_on_one_core;

 private:
  void work();
  void call_off(Outcome outcome);
  void add_up();

  Lessons& lessons_;
  std::mutex mutex_;
  std::map<const Region*, RegionPlan> plans_;
  u64 next_cluster_ = 0, finished_clusters_ = 0;
  std::set<u64> unfinished_;  ///< The first cluster of each chunk that a worker has.
  std::atomic<u64> first_unfinished_ = 0, spent_steps_ = 0;
  std::atomic<Outcome> outcome_ = Outcome::Done;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::once_flag helpers_started_;
  std::vector<std::thread> helpers_;
};

/// Call for a grid that comes after all earlier work, and before all later work. False if the
/// launch is still to be run.
bool run_speculatively(Device& device, Task& task);

}  // namespace sim
