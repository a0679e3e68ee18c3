#include "sim/machine/block.hpp"

#include <utility>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"

namespace sim {
namespace {

u32 take_slot(Device& device) {
  if (device.free_block_slots.empty()) return device.block_slots++;
  const u32 slot = device.free_block_slots.back();
  device.free_block_slots.pop_back();
  return slot;
}

}  // namespace

Block::Block(Grid& grid, Cluster& cluster, u32 rank)
    : grid(grid),
      cluster(cluster),
      rank(rank),
      in_cluster(grid.launch.cluster().volume() > 1),
      thread_count(static_cast<u32>(grid.launch.block.volume())),
      slot(take_slot(grid.device)),
      shared(Region::Kind::Private, grid.initial_shared_state().size()) {
  for (u32 warp = 0; warp * kWarpSize < thread_count; ++warp) {
    turn_order_.push_back(&warps.emplace_back(*this, warp));
    if (warp % kWarpgroupWarps == 0) warpgroups.emplace_back();
    warpgroups.back().warps[warp % kWarpgroupWarps] = &warps.back();
  }
}

Block::~Block() { grid.device.free_block_slots.push_back(slot); }

void Block::start(Dim3 at) {
  Device& device = grid.device;
  position = at;
  index = grid.launch.grid.index_of(at);
  serial = device.timeline.add_block(grid.id, index, rank);
  id = grid.task.serial << 32 | serial;
  std::memset(shared.data, kStaleByte, shared.size);
  std::memcpy(shared.state.data(), grid.initial_shared_state().data(), shared.size);
  watchdog = {};
  last_child.reset();
  stored_undefined.clear();
  mbarriers.clear();
  lets_dependents_start = has_awaited_primary = false;
  unawaited_copies = cluster_phases_seen = barriers_passed = 0;
  live_threads_ = thread_count;
  for (Barrier& barrier : used_barriers_) {
    if (barrier.first) barrier = {};
  }
  for (Warp& warp : warps) warp.start();
  for (Warpgroup& group : warpgroups) {
    group.agent = kNoAgent;
    group.registers = grid.launch.kernel->resources.registers_at_start;
  }
  grid.turns.arrange(turn_order_, &Warp::index);
  device.observers.tell(&Observer::block_started, *this);
}

bool Block::run() {
  yielded = interrupted = false;
  bool progressed = false;
  for (bool any_ran = true; any_ran && live_threads_ > 0 && !yielded && !interrupted;
       progressed |= any_ran) {
    any_ran = false;
    for (Warp* warp : turn_order_) {
      if (!warp->can_run()) continue;
      any_ran = true;
      try {
        if (!warp->has_begun()) warp->begin(std::exchange(last_finished_, nullptr));
        warp->run();
        if (warp->live == 0) last_finished_ = warp;
      } catch (const Unsupported& limit) {
        grid.device.report.add_unsupported(limit.what(), warp->site());
        throw Abandoned{};
      }
    }
  }
  return progressed;
}

void Block::fail_if_stuck() {
  for (const Warpgroup& group : warpgroups) group.fail_if_stuck();
  Device& device = grid.device;
  const auto witness = [&](const Warp& warp, const Path& path, LaneMask lanes) {
    return device.timeline.witness(warp.first_thread + first_lane(lanes), path.at->site);
  };
  for (const Warp& warp : warps) {
    if (warp.at_collective.empty()) continue;
    const Path& path = warp.at_collective.front();
    const auto members = static_cast<LaneMask>(warp.member_masks[first_lane(path.lanes)]);
    Finding finding{FindingKind::BadWarpMask,
                    text("This call waits for all lanes in the mask ", Hex{members},
                         ", but some never make it with that mask."),
                    witness(warp, path, path.lanes)};
    for (const auto* waiting : {&warp.at_barrier, &warp.at_collective, &warp.at_cluster_barrier}) {
      for (const Path& other : *waiting) {
        if (other.at != path.at && (other.lanes & members) != 0) {
          finding.other = witness(warp, other, other.lanes & members);
        }
      }
    }
    if (finding.other)
      finding.message += text(" They wait at ", device.report.describe(finding.other->site), ".");
    device.report.add(finding);
    throw KernelAborted{FindingKind::BadWarpMask};
  }
  for (const Barrier& barrier : barriers_) {
    if (!barrier.first) continue;
    device.report.add({FindingKind::Deadlock,
                       text("Only ", barrier.threads, " threads reach this barrier, which needs ",
                            barrier.expected != 0 ? barrier.expected : live_threads_, "."),
                       device.timeline.witness(barrier.first_thread, barrier.first->site),
                       {},
                       "Give all threads that share a barrier the same barrier number and count."});
    throw KernelAborted{FindingKind::Deadlock};
  }
}

}  // namespace sim
