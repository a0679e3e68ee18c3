#include "sim/machine/cluster.hpp"

#include <utility>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"

namespace sim {
namespace {

constexpr const char* kPairingCure =
    "Each thread must arrive at the cluster's barrier and wait for it in turn. cluster.sync() does "
    "both.";

}  // namespace

Cluster::Cluster(Grid& grid) : grid_(grid) {
  for (u32 rank = 0; rank < grid.launch.cluster().volume(); ++rank) {
    turn_order_.push_back(&blocks.emplace_back(grid, *this, rank));
  }
}

void Cluster::start(u64 index, Turn first_turn) {
  start_at(grid_.clusters.position_of(index), first_turn);
}

void Cluster::start_at(Dim3 place, Turn first_turn) {
  turn = first_turn;
  position = place;
  const Dim3 shape = grid_.launch.cluster();
  live_threads_ = arrived_threads_ = completed_phases_ = 0;
  known_now_ = known_at_completion_ = {};
  for (Block& block : blocks) {
    const Dim3 inside = shape.position_of(block.rank);
    block.start({position.x * shape.x + inside.x, position.y * shape.y + inside.y,
                 position.z * shape.z + inside.z});
    live_threads_ += block.thread_count;
  }
  grid_.turns.arrange(turn_order_, &Block::rank);
}

Cluster::Pause Cluster::run() {
  while (true) {
    bool any_ran = false, yielded = false, interrupted = false;
    for (Block* block : turn_order_) {
      any_ran |= block->run();
      yielded |= block->yielded;
      interrupted |= block->interrupted;
    }
    if (live_threads_ == 0) return Pause::Finished;
    if (yielded) return Pause::Waiting;
    if (interrupted) return Pause::Interrupted;
    if (any_ran) continue;
    // Had all threads reached the cluster's barrier, it would have opened.
    for (Block& block : blocks) block.fail_if_stuck();
    unsupported("a cluster whose threads all wait, for no reason that can be named");
  }
}

void Cluster::arrive(Warp& warp, LaneMask lanes, bool releases) {
  if (const LaneMask early = lanes & warp.owes_cluster_wait) {
    warp.fail(FindingKind::Deadlock, first_lane(early),
              "This thread arrives at the cluster's barrier again without having waited for it.",
              kPairingCure);
  }
  ++warp.counters(*warp.current).barriers;
  grid_.delayed_writes.land_those_of(warp.block);
  ++warp.device.changes;
  warp.device.observers.tell(&Observer::signalled, warp, lanes, known_now_, releases);
  warp.owes_cluster_wait |= lanes;
  warp.arrived_in_cluster |= lanes;
  arrived_threads_ += std::popcount(lanes);
  complete_if_all_arrived();
}

void Cluster::wait(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  if (const LaneMask absent = lanes & ~warp.owes_cluster_wait) {
    warp.fail(FindingKind::Deadlock, first_lane(absent),
              "This thread waits for the cluster's barrier without having arrived at it.",
              kPairingCure);
  }
  if (const LaneMask late = lanes & ~warp.arrived_in_cluster) {
    pass(warp, {&instruction, warp.frame, late});
  }
  if (const LaneMask early = lanes & warp.arrived_in_cluster) {
    warp.at_cluster_barrier.push_back({&instruction, warp.frame, early});
  }
}

void Cluster::note_exit(Warp& warp, LaneMask lanes) {
  live_threads_ -= std::popcount(lanes);
  arrived_threads_ -= std::popcount(lanes & warp.arrived_in_cluster);
  warp.arrived_in_cluster &= ~lanes;
  if (warp.block.in_cluster) {
    grid_.delayed_writes.land_those_of(warp.block);
    warp.device.observers.tell(&Observer::signalled, warp, lanes, known_now_, true);
  }
  complete_if_all_arrived();
}

void Cluster::complete_if_all_arrived() {
  if (arrived_threads_ == 0 || arrived_threads_ < live_threads_) return;
  arrived_threads_ = 0;
  ++completed_phases_;
  known_at_completion_ = known_now_;
  for (Block& block : blocks) {
    for (Warp& warp : block.warps) {
      warp.arrived_in_cluster = 0;
      for (const Path& path : std::exchange(warp.at_cluster_barrier, {})) pass(warp, path);
    }
  }
}

void Cluster::pass(Warp& warp, const Path& path) {
  warp.owes_cluster_wait &= ~path.lanes;
  warp.device.observers.tell(&Observer::awaited, warp, path.lanes, known_at_completion_);
  warp.block.cluster_phases_seen = completed_phases_;
  warp.resume({path.at + 1, path.frame, path.lanes});
}

}  // namespace sim
