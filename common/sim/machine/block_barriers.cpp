#include <functional>

#include "ptx/text.hpp"
#include "sim/machine/block.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/program/analysis.hpp"

namespace sim {
namespace {

constexpr u32 kReduces = kBarrierCount | kBarrierAnd | kBarrierOr;

constexpr const char* kSkippedNote =
    "Some threads of the block branch around this __syncthreads(), which CUDA leaves undefined. It "
    "works here only because they run on to the kernel's end. Move the barrier out of the `if`.";

bool is_syncthreads(const Instruction& instruction) {
  return (instruction.variant & (kBarrierAligned | kBarrierCounted)) == kBarrierAligned;
}

/// The instruction itself, and those that unrolling may have made from the same line.
std::vector<const Instruction*> copies_of(const Routine& routine, const Instruction& original) {
  if (original.site == 0 || original.in_toolkit) return {&original};
  std::vector<const Instruction*> copies;
  for (const Instruction& copy : routine.code) {
    if (copy.site == original.site && copy.run == original.run &&
        copy.collective == original.collective)
      copies.push_back(&copy);
  }
  return copies;
}

/// Whether the store can come before the barrier too, as in a loop that has both.
bool may_precede(const Routine& routine, const Instruction& store, const Instruction& barrier) {
  const std::vector<const Instruction*> barriers = copies_of(routine, barrier);
  if (barriers.size() == 1) return can_reach(routine, store, barrier);
  for (const Instruction* from : copies_of(routine, store)) {
    for (const Instruction* to : barriers) {
      if (can_reach(routine, *from, *to)) return true;
    }
  }
  return false;
}

void deliver_reduction(const Path& path, u32 true_predicates, u32 threads) {
  const Slot result = path.at->out[0];
  if (path.at->variant & kBarrierCount) {
    for (const int lane : Lanes{path.lanes}) path.frame->registers[result][lane] = true_predicates;
  } else {
    const bool holds =
        path.at->variant & kBarrierAnd ? true_predicates == threads : true_predicates > 0;
    path.frame->set_predicate(result, path.lanes, holds ? kAllLanes : 0);
  }
  path.frame->set_undefined(result, path.lanes, 0, nullptr);
}

}  // namespace

void Block::arrive_at_barrier(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const int lane = first_lane(lanes);
  Barrier& barrier = barriers_[warp.row(instruction.in[0])[lane] % barriers_.size()];
  if (&barrier >= used_barriers_.data() + used_barriers_.size())
    used_barriers_ = {barriers_.data(), &barrier + 1};
  ++warp.counters(instruction).barriers;
  if (!barrier.first) {
    barrier.first = &instruction;
    barrier.first_thread = warp.first_thread + lane;
  } else if (barrier.first != &instruction && is_syncthreads(instruction) &&
             is_syncthreads(*barrier.first)) {
    Device& device = grid.device;
    device.report.add({FindingKind::DivergentBarrier,
                       text("This thread waits here while others of its block wait at a different "
                            "barrier, at ",
                            device.report.describe(barrier.first->site), "."),
                       warp.witness(lane),
                       device.timeline.witness(barrier.first_thread, barrier.first->site)});
  }
  barrier.threads += std::popcount(lanes);
  barrier.arrived[warp.index] |= lanes;
  if (instruction.variant & kBarrierCounted) {
    barrier.expected = static_cast<u32>(warp.row(instruction.in[1])[lane]);
    grid.device.observers.tell(&Observer::signalled, warp, lanes, barrier.known, true);
  }
  if (instruction.variant & kReduces) {
    barrier.true_predicates += std::popcount(warp.predicate(instruction.in.back()) & lanes);
  }
  if (instruction.variant & kBarrierArriveOnly) {
    warp.resume({&instruction + 1, warp.frame, lanes});
  } else {
    warp.at_barrier.push_back({&instruction, warp.frame, lanes});
  }
  if (is_complete(barrier)) release(barrier);
}

void Block::note_exit(Warp& warp, LaneMask lanes) {
  live_threads_ -= std::popcount(lanes);
  for (Barrier& barrier : used_barriers_) {
    if (barrier.first && is_complete(barrier)) release(barrier);
  }
  if (live_threads_ == 0) grid.device.observers.tell(&Observer::block_ended, *this);
  cluster.note_exit(warp, lanes);
}

bool Block::is_complete(const Barrier& barrier) const {
  if (barrier.expected == 0) return barrier.threads >= live_threads_;
  u32 threads = 0;  // Counted barriers go by whole warps.
  for (const Warp& warp : warps) {
    const LaneMask arrived = barrier.arrived[warp.index];
    if (arrived != 0 && (warp.live & ~arrived) == 0) threads += kWarpSize;
  }
  return threads >= barrier.expected;
}

void Block::release(Barrier& barrier) {
  if (barrier.expected == 0) {
    if (live_threads_ < thread_count) check_exited_threads(barrier);
    ++barriers_passed;
    grid.device.observers.tell(&Observer::block_met, *this);
  }
  for (Warp& warp : warps) {
    std::erase_if(warp.at_barrier, [&](const Path& path) {
      const u64 number = warp.row(*path.frame, path.at->in[0])[first_lane(path.lanes)];
      if (&barriers_[number % barriers_.size()] != &barrier) return false;
      if (path.at->variant & kReduces)
        deliver_reduction(path, barrier.true_predicates, barrier.threads);
      if (barrier.expected != 0) {
        grid.device.observers.tell(&Observer::awaited, warp, path.lanes, barrier.known);
      }
      warp.resume({path.at + 1, path.frame, path.lanes});
      return true;
    });
  }
  barrier = {};
}

void Block::check_exited_threads(const Barrier& barrier) {
  Device& device = grid.device;
  for (const Warp& warp : warps) {
    const int lane = lane_that_went_around(warp, warp.present & ~warp.live, *barrier.first);
    const bool has_skipped = warp.skip.barrier == barrier.first &&
                             warp.skip.barriers_passed == barriers_passed &&
                             (warp.skip.lanes & ~warp.live) != 0;
    if (has_skipped && lane < 0) device.report.add_note(barrier.first->site, kSkippedNote);
    if (lane < 0) continue;
    const Witness other =
        device.timeline.witness(warp.first_thread + lane, warp.last_stores[lane]->site);
    device.report.add({FindingKind::DivergentBarrier,
                       text("Only ", barrier.threads, " of the block's ", thread_count,
                            " threads reach this barrier. Thread ", other.thread,
                            " went around it, on to ", device.report.describe(other.site), "."),
                       device.timeline.witness(barrier.first_thread, barrier.first->site), other});
    return;
  }
}

int Block::lane_that_went_around(const Warp& warp, LaneMask exited,
                                 const Instruction& instruction) {
  const Routine& routine = grid.launch.kernel->routines.front();
  const auto in_kernel = [&](const Instruction* candidate) {
    return !std::less{}(candidate, &routine.code.front()) &&
           !std::less{}(&routine.code.back(), candidate);
  };
  for (const int lane : Lanes{exited}) {
    const Instruction* store = warp.last_stores[lane];
    if (!in_kernel(store) || !in_kernel(&instruction)) continue;
    const auto [entry, added] = follows_.try_emplace({&instruction, store});
    if (added) {
      entry->second =
          can_reach(routine, instruction, *store) && !may_precede(routine, *store, instruction);
    }
    if (entry->second) return lane;
  }
  return -1;
}

}  // namespace sim
