// How checkers and counters follow a run. The machine reports what whole warps do, and knows none
// of those who listen.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "sim/machine/value_notes.hpp"
#include "sim/memory/clock.hpp"
#include "sim/program/kernel.hpp"

namespace sim {

class Block;
class Grid;
class Request;
class Worker;
struct Device;
struct Task;
using TaskPtr = std::shared_ptr<Task>;

/// What became of a request, beyond what its instruction says.
struct Effect {
  LaneMask silent = 0;     ///< The lanes that stored the value which was there already.
  LaneMask took_lock = 0;  ///< The lanes that swapped a zero for something else.
  NoteId note = kNoNote;
};

/// One row of a copy or fill that the host has queued.
struct Transfer {
  const Task& task;
  Region& region;
  u64 offset, bytes;
  bool writes;
};

struct Fence {
  Scope scope = Scope::Device;
  bool acquires = true, releases = true;
};

class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// The host has queued a task that waits for others, of which some may be null.
  virtual void queued(const Task&, const std::vector<TaskPtr>& /*after*/) {}
  virtual void host_waited_for(const Task&) {}
  /// By cudaFree or its like, and not into a pool.
  virtual void host_freed_memory() {}

  virtual void block_started(Block&) {}
  virtual void block_ended(Block&) {}
  /// All work is dropped, as after a fault. The blocks that were running are gone without ending.
  virtual void work_dropped() {}

  /// Some more clusters have finished.
  virtual void advanced(const Grid&, u64 /*finished_clusters*/) {}
  /// Comes every few thousand rounds of a block's loops.
  virtual void looping(const Warp&, int /*lane*/) {}

  /// Whether a launch may now run as a Speculation, of which this observer gets no events.
  virtual bool allows_speculation() const { return false; }
  /// Attaches to a worker whatever is to do this observer's job there. Workers call it at any time.
  virtual void join(Worker&) {}
  virtual void speculation_ended(bool /*is_kept*/) {}

  /// The two events about instructions come so often that only those who ask for them get them.
  virtual bool follows_instructions() const { return false; }
  /// Asks for executing() only while a warp holds undefined values, or has used wgmma.
  virtual bool follows_doubtful_registers() const { return false; }
  virtual bool counts_instructions() const { return false; }
  /// The lanes of `path` have come through all of a stretch but its last instruction, and that
  /// one's guard lets `lanes` by.
  virtual void issued(Warp&, std::span<const Instruction>, LaneMask /*path*/, LaneMask /*lanes*/) {}
  /// Before an instruction. Of the lanes on its `path`, `lanes` are those that its guard lets by.
  virtual void executing(Warp&, const Instruction&, LaneMask /*path*/, LaneMask /*lanes*/) {}

  /// Before a part of a request reads global memory that nobody has written. It may be filled now.
  virtual void reading_unwritten(const Request&) {}
  /// One part of a request, whose addresses are known to be valid.
  virtual void accessed(const Request&, const Effect&) {}
  virtual void transferring(const Transfer&) {}

  /// __syncwarp, or an instruction that implies it.
  virtual void lanes_met(Warp&, LaneMask) {}
  /// A shuffle, a vote or the like: it passes values on, but orders no memory.
  virtual void lanes_exchanged(Warp&, LaneMask) {}
  /// A barrier of all threads has opened.
  virtual void block_met(Block&) {}
  virtual void fenced(Warp&, LaneMask, Fence) {}
  virtual void fenced_for_copies(Warp&, LaneMask) {}
  /// The lanes arrive at a barrier that not all threads share, or launch a grid. Whoever waits for
  /// that gets the `mailbox`. An arrival that does not `release` passes on only what was fenced.
  virtual void signalled(Warp&, LaneMask, Clock& /*mailbox*/, bool /*release*/) {}
  virtual void awaited(Warp&, LaneMask, const Clock& /*mailbox*/) {}
  /// From now on, a copy or a wgmma may use the block's shared memory beside its threads.
  virtual void shared_memory_opened(Block&) {}
};

/// Those that are attached to a device. They may change only while it is idle.
class Observers {
 public:
  void attach(Observer& observer) {
    detach(observer);
    all_.push_back(&observer);
    if (observer.follows_instructions() || observer.follows_doubtful_registers())
      of_instructions_.push_back(&observer);
    if (observer.counts_instructions()) of_stretches_.push_back(&observer);
    followers_ += observer.follows_instructions();
  }
  void detach(Observer& observer) {
    if (std::erase(all_, &observer) != 0) followers_ -= observer.follows_instructions();
    std::erase(of_instructions_, &observer);
    std::erase(of_stretches_, &observer);
  }
  bool allow_speculation() const {
    return std::ranges::all_of(all_, &Observer::allows_speculation);
  }
  bool follow_instructions() const { return followers_ != 0; }

  template <class... Parameters, class... Arguments>
  void tell(void (Observer::*event)(Parameters...), Arguments&&... arguments) const {
    for (Observer* observer : all_) (observer->*event)(arguments...);
  }
  void executing(Warp& warp, const Instruction& instruction, LaneMask path, LaneMask lanes) const {
    for (Observer* observer : of_instructions_) observer->executing(warp, instruction, path, lanes);
  }
  void issued(Warp& warp, std::span<const Instruction> stretch, LaneMask path,
              LaneMask lanes) const {
    for (Observer* observer : of_stretches_) observer->issued(warp, stretch, path, lanes);
  }

 private:
  std::vector<Observer*> all_, of_instructions_, of_stretches_;
  int followers_ = 0;
};

}  // namespace sim
