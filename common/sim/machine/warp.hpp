#pragma once

#include <memory>

#include "sim/machine/async_copy.hpp"
#include "sim/machine/frame.hpp"
#include "sim/machine/timeline.hpp"

namespace sim {

class Block;
struct Device;

/// Thrown after a finding that ends the kernel.
struct KernelAborted {
  FindingKind kind;
};

/// 32 threads with a program counter each. Those that agree execute together.
class Warp {
 public:
  Warp(Block& block, u32 index);

  /// Puts the threads at the start of the kernel.
  void start();
  /// Runs until every thread has exited, waits for others, has yielded in a polling loop, or is
  /// interrupted by the schedule.
  void run();
  /// Call before the first run() in a block. Registers that a finished warp has left are still in
  /// the host's caches, so this one takes those if there is such a warp.
  void begin(Warp* finished);
  bool has_begun() const { return has_begun_; }
  bool can_run() const { return !ready_.empty(); }
  /// The lanes that could run, other than those that are running.
  const std::vector<Path>& ready() const { return ready_; }

  const Row& row(Slot slot) const { return row(*frame, slot); }
  const Row& row(const Frame& of, Slot slot) const {
    return is_constant(slot) ? constants_[slot & ~kConstantSlot] : of.registers[slot];
  }
  Row& result(Slot slot) const { return frame->registers[slot]; }
  LaneMask predicate(Slot slot) const { return static_cast<LaneMask>(row(slot)[0]); }
  Counters& counters(const Instruction& instruction) const { return *lines_[instruction.line]; }

  // For instructions that take lanes out of the normal flow.
  void resume(const Path& path) { resume(path.at, path.frame, path.lanes, path.yielded); }
  void resume(const Instruction* at, Frame* in, LaneMask lanes, bool yielded);
  void call(const Routine& callee, LaneMask lanes);
  void return_from_call(LaneMask lanes);
  void exit(LaneMask lanes);

  /// The warp has read something that other threads may change. `what` identifies the addresses.
  void note_poll(u64 what, bool host_visible);

  /// The lanes have waited for all that a copy or a wgmma did before that time.
  void await_agent(LaneMask lanes, ThreadId agent, Time time);

  /// Each lane's stack is `stack_stride` bytes of `stacks`.
  u8* local_bytes(int lane, u32 address) const {
    return stacks.data + lane * stack_stride + address;
  }

  /// The user's line for the current instruction, looking through calls if need be.
  SiteId site() const { return current->in_toolkit ? site_of_caller() : current->site; }
  Witness witness(int lane) const;
  [[noreturn]] void fail(FindingKind kind, int lane, std::string message,
                         std::string cure = {}) const;
  u64 fingerprint() const;

  Block& block;
  Device& device;
  const u32 index;
  std::array<Row, 3> thread_indices;  ///< threadIdx, by axis.
  ThreadId first_thread = 0;
  LaneMask present = 0;  ///< The last warp of a block may be partial.
  LaneMask live = 0;
  Frame* frame = nullptr;
  const Instruction* current = nullptr;
  bool holds_undefined = false;  ///< Until this is set, undefined values need no tracking.

  Region stacks;
  u64 stack_stride = 0;
  AsyncCopies async_copies;
  BulkStores bulk_stores;
  WgmmaQueue wgmma;
  std::vector<Path> at_barrier, at_collective, at_cluster_barrier, at_warpgroup;
  LaneMask arrived_in_cluster = 0;  ///< In the current phase of the cluster's barrier.
  LaneMask owes_cluster_wait = 0;
  Row member_masks{};  ///< Of the lanes in `at_collective`.
  std::array<const Instruction*, kWarpSize> last_stores{};
  /// The barrier that some lanes last branched around, and how many the block had passed by then.
  struct {
    const Instruction* barrier = nullptr;
    LaneMask lanes = 0;
    u32 barriers_passed = 0;
  } skip;

  /// The device-side runtime's last error for each thread, and the line that caused it.
  struct RuntimeError {
    u32 code = 0;
    SiteId site = 0;
    bool is_unread_launch = false;
    std::string reason = {};
  };
  std::array<RuntimeError, kWarpSize> runtime_errors{};
  bool has_runtime_errors = false;

 private:
  void follow(const Instruction* at, LaneMask path);
  bool runs_before_others(const Path& path) const;
  bool should_yield(int lane);
  Frame& enter(const Routine& routine, Frame* caller, LaneMask lanes);
  void mark_unset(Frame& entered);
  void check_stack(const Routine& callee, int lane) const;
  void reserve_stack(u32 bytes);
  void copy_locals(LaneMask lanes, const std::vector<Extent>& from, u32 from_start,
                   const std::vector<Extent>& to, u32 to_start);
  SiteId site_of_caller() const;
  void report_ignored_errors(LaneMask lanes);

  struct Polling {
    u64 addresses = 0;  ///< Zero if nothing was polled since the last backward branch.
    u64 previous_addresses = 0;
    u64 previous_changes = 0;
    u32 rounds = 0;
  };

  const Row* constants_;
  Counters* const* lines_;
  std::vector<Path> ready_;
  std::vector<std::unique_ptr<Frame>> frames_;
  std::vector<Frame*> spare_frames_;
  Polling polling_;
  /// In a very long block, warps that stay close together store to the same pages of memory.
  /// And a warp whose loop a guess has made endless must not hold up the others.
  bool takes_turns_ = false;
  u32 loops_ = 0;
  bool has_begun_ = false, interrupted_ = false;
};

}  // namespace sim
