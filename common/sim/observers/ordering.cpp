#include "sim/observers/ordering.hpp"

#include <algorithm>
#include <utility>

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

using ScopeLevel = Clock::Level;

constexpr u32 kBlockTier = 0, kClusterTier = 1, kDeviceTier = 2;

u32 tier_of(Scope scope, const Block& block) {
  if (scope == Scope::Block) return kBlockTier;
  if (scope == Scope::Cluster) return block.in_cluster ? kClusterTier : kBlockTier;
  return kDeviceTier;
}

/// Calls `visit` with each tier up to `widest` that has more threads than the one below it.
template <class Visit>
void for_each_tier(const Block& block, u32 widest, Visit visit) {
  for (u32 tier = 0; tier <= widest; ++tier) {
    if (tier != kClusterTier || block.in_cluster) visit(tier);
  }
}

/// A flag passes nothing on beyond its own scope, nor one in shared memory beyond the cluster.
u32 widest_tier(const Request& request) {
  const Scope reach = request.owner ? Scope::Cluster : Scope::Device;
  return tier_of(std::min(reach, request.instruction.memory.scope), request.warp.block);
}

u32 word_of(u64 place) { return static_cast<u32>(mix(0, place) >> 32); }

/// Calls `visit` with each run of lanes that use the same word.
template <class Visit>
void for_each_place(const Request& request, Visit visit) {
  for (LaneMask rest = request.lanes; rest != 0;) {
    const int first = first_lane(rest);
    LaneMask same = 0;
    for (const int lane : Lanes{rest}) {
      if (request.addresses[lane] != request.addresses[first]) break;
      same |= lane_bit(lane);
    }
    rest &= ~same;
    visit(place_of(request, first), request.starter < 0 ? same : lane_bit(request.starter));
  }
}

/// Joins `clock` into one clock of each lane. Neighbours mostly hold the same one, and share the
/// result.
template <class Member>
void join_into_lanes(WarpOrder& order, LaneMask lanes, const Clock& clock, Member member) {
  Clock before, after = clock;
  for (const int lane : Lanes{lanes}) {
    Clock& own = member(order.of_lane(lane));
    if (own != before) {
      after = before = own;
      after.join(clock);
    }
    own = after;
  }
}

}  // namespace

void Knowledge::join(const Knowledge& other) {
  acquired.join(other.acquired);
  for (u32 tier = 0; tier < kTiers; ++tier) {
    seen[tier].join(other.seen[tier]);
    behind_lock[tier].join(other.behind_lock[tier]);
    fenced[tier].join(other.fenced[tier]);
  }
}

Knowledge& WarpOrder::of_lane(int lane) {
  lanes.resize(kWarpSize);
  if (!has_lane(informed, lane)) lanes[lane] = {};
  informed |= lane_bit(lane);
  return lanes[lane];
}

void WarpOrder::pool() {
  for (u32 tier = 0; tier < kTiers; ++tier) {
    const LaneMask covered = std::exchange(only_together[tier], 0);
    if (covered == 0) continue;
    for (const int lane : Lanes{covered}) lanes[lane].fenced[tier] = {};
    common.fenced[tier].join(fenced_together[tier]);
  }
  for (const int lane : Lanes{std::exchange(informed, 0)}) common.join(lanes[lane]);
}

u64 place_of(const Request& request, int lane) {
  const u64 window = request.owner ? Window::start(Space::Shared, request.owner->serial) : 0;
  return window + request.addresses[lane];
}

BlockOrder& Ordering::of(const Block& block) { return blocks_[block.slot]; }

WarpOrder& Ordering::of(const Warp& warp) { return of(warp.block).warps[warp.index]; }

void Ordering::start(Block& block) {
  Timeline& timeline = block.grid.device.timeline;
  if (std::exchange(era_, timeline.era_start()) != timeline.era_start() && !for_device_.empty()) {
    for_device_ = {};
  }
  if (block.slot >= blocks_.size()) blocks_.resize(block.slot + 1);
  BlockOrder& order = of(block);
  // Times never run backwards, so those that the warps keep from earlier blocks order nothing.
  std::vector<WarpOrder> warps = std::move(order.warps);
  UnrecordedReads unrecorded = std::move(order.unrecorded);
  order = {};
  order.warps = std::move(warps);
  order.unrecorded = std::move(unrecorded);
  order.unrecorded.forget();
  order.warps.resize(std::max(order.warps.size(), block.warps.size()));
  for (const Warp& warp : block.warps) {
    of(warp).common = {};
    of(warp).informed = 0;
    of(warp).only_together = {};
  }
  order.started = order.last_barrier = timeline.tick();
  if (block.in_cluster) order.opened = order.started;
  order.common.acquired = block.grid.task.known_at_start();
}

void Ordering::meet(Warp& warp, LaneMask lanes) {
  WarpOrder& order = of(warp);
  const Time now = warp.device.timeline.tick();
  if (lanes == warp.live) {
    order.all_synced = now;
    return order.pool();
  }
  order.some_synced = now;
  std::array<Time, kWarpSize> merged{};
  for (const int lane : Lanes{lanes}) {
    for (int other = 0; other < kWarpSize; ++other) {
      merged[other] = std::max(merged[other], order.lanes_synced[lane][other]);
    }
    merged[lane] = now;
  }
  for (const int lane : Lanes{lanes}) order.lanes_synced[lane] = merged;

  if ((order.informed & lanes) == 0) return;
  Knowledge pooled;
  for (const int lane : Lanes{order.informed & lanes}) pooled.join(order.lanes[lane]);
  for (const int lane : Lanes{lanes}) order.of_lane(lane) = pooled;
  for (LaneMask& together : order.only_together) together &= ~lanes;
}

/// One lane may poll a flag and tell the others. They cannot act before they have the value, so
/// they have as good as read the flag themselves.
void Ordering::exchange(Warp& warp, LaneMask lanes) {
  WarpOrder& order = of(warp);
  if ((order.informed & lanes) == 0) return;
  for (ClockByTier Knowledge::* kind : {&Knowledge::seen, &Knowledge::behind_lock}) {
    for (u32 tier = 0; tier < kTiers; ++tier) {
      Clock pooled;
      for (const int lane : Lanes{order.informed & lanes}) {
        pooled.join(std::exchange((order.lanes[lane].*kind)[tier], {}));
      }
      if (pooled.empty()) continue;
      if (lanes == warp.live) {
        (order.common.*kind)[tier].join(pooled);
      } else {
        for (const int lane : Lanes{lanes}) (order.of_lane(lane).*kind)[tier] = pooled;
      }
    }
  }
}

void Ordering::meet(Block& block) {
  BlockOrder& order = of(block);
  order.last_barrier = block.grid.device.timeline.tick();
  for (const Warp& member : block.warps) {
    WarpOrder& warp = order.warps[member.index];
    if (warp.informed == 0 && warp.common.empty()) continue;
    warp.pool();
    order.common.join(std::exchange(warp.common, {}));
  }
}

void Ordering::acquire(Warp& warp, LaneMask lanes, const Clock& clock) {
  if (clock.empty()) return;
  if (lanes == warp.live) return of(warp).common.acquired.join(clock);
  join_into_lanes(of(warp), lanes, clock, [](Knowledge& own) -> Clock& { return own.acquired; });
}

void Ordering::fence(Warp& warp, LaneMask lanes, Fence fence) {
  BlockOrder& block = of(warp.block);
  WarpOrder& order = of(warp);
  const u32 widest = tier_of(fence.scope, warp.block);
  const auto pending_in = [&](const Knowledge& knowledge) {
    Clock pending;
    for (u32 tier = 0; tier <= widest; ++tier) {
      pending.join(knowledge.seen[tier]);
      pending.join(knowledge.behind_lock[tier]);
    }
    return pending;
  };
  if (fence.acquires) {
    acquire(warp, lanes, pending_in(block.common));
    acquire(warp, lanes, pending_in(order.common));
    for (const int lane : Lanes{lanes & order.informed}) {
      order.lanes[lane].acquired.join(pending_in(order.lanes[lane]));
    }
  }
  if (!fence.releases) return;
  block.has_fenced = true;
  // NVIDIA's libraries count on the lanes of a warp staying together.
  if (warp.current->in_library) {
    const Clock known = known_to(warp, warp.present);
    return for_each_tier(warp.block, widest, [&](u32 tier) { order.common.fenced[tier] = known; });
  }
  for (const int lane : Lanes{lanes}) {
    const Clock known = known_to(warp, lane_bit(lane));
    for_each_tier(warp.block, widest, [&](u32 tier) { order.of_lane(lane).fenced[tier] = known; });
  }
  const bool is_whole_warp = lanes == warp.present;
  for_each_tier(warp.block, widest, [&](u32 tier) {
    if (is_whole_warp) order.fenced_together[tier] = known_to(warp, lanes);
    order.only_together[tier] = is_whole_warp ? lanes : order.only_together[tier] & ~lanes;
  });
}

Releases& Ordering::releases_of(const Warp& warp, u32 tier) {
  if (tier == kDeviceTier) return for_device_;
  return tier == kBlockTier ? of(warp.block).for_block
                            : of(warp.block.cluster.blocks.front()).for_cluster;
}

void Ordering::read_releases(const Request& request, LaneMask took_lock) {
  Warp& warp = request.warp;
  const MemoryAccess& access = request.instruction.memory;
  for_each_tier(warp.block, widest_tier(request), [&](u32 tier) {
    const Releases& releases = releases_of(warp, tier);
    if (releases.empty()) return;
    for_each_place(request, [&](u64 place, LaneMask lanes) {
      const auto found = releases.find(place);
      if (found == releases.end()) return;
      const Clock& released = found->second;
      if (access.flags & kInLibrary) return acquire(warp, warp.live, released);
      if (access.acquires) return acquire(warp, lanes, released);
      join_into_lanes(of(warp), lanes & ~took_lock, released,
                      [&](Knowledge& own) -> Clock& { return own.seen[tier]; });
      join_into_lanes(of(warp), lanes & took_lock, released,
                      [&](Knowledge& own) -> Clock& { return own.behind_lock[tier]; });
    });
  });
}

void Ordering::release(const Request& request) {
  Warp& warp = request.warp;
  const MemoryAccess& access = request.instruction.memory;
  BlockOrder& block = of(warp.block);
  block.has_fenced |= access.releases;
  if (!block.has_fenced) return;
  const Time now = warp.device.timeline.tick();
  for_each_place(request, [&](u64 place, LaneMask lanes) {
    const Clock own = access.releases
                          ? known_to(warp, access.flags & kInLibrary ? warp.present : lanes)
                          : Clock{};
    for_each_tier(warp.block, widest_tier(request), [&](u32 tier) {
      Clock clock = fenced_by(warp, lanes, static_cast<Scope>(tier));
      clock.join(own);
      if (clock.empty()) return;
      Clock& released = releases_of(warp, tier)[place];
      released.join(clock);
      // The write itself comes after the fence that it publishes, yet before whoever reads it.
      released.raise(ScopeLevel::Word, word_of(place), now);
    });
  });
}

/// The fences of others count too: all threads fence, all meet at a barrier, and one sets the flag.
Clock Ordering::fenced_by(const Warp& warp, LaneMask lanes, Scope scope) {
  const u32 tier = tier_of(scope, warp.block);
  const WarpOrder& order = of(warp);
  Clock fenced = of(warp.block).common.fenced[tier];
  fenced.join(order.common.fenced[tier]);
  for (const int lane : Lanes{lanes & order.informed}) fenced.join(order.lanes[lane].fenced[tier]);
  return fenced;
}

Clock Ordering::acquired_by(const Warp& warp, LaneMask lanes) {
  const WarpOrder& order = of(warp);
  Clock known = of(warp.block).common.acquired;
  known.join(order.common.acquired);
  for (const int lane : Lanes{lanes & order.informed}) known.join(order.lanes[lane].acquired);
  return known;
}

Clock Ordering::known_to(Warp& warp, LaneMask lanes) {
  const WarpOrder& order = of(warp);
  const Time last_barrier = of(warp.block).last_barrier;
  const Time now = warp.device.timeline.tick();
  Clock known = acquired_by(warp, lanes);
  known.raise(ScopeLevel::Block, block_of(warp.first_thread), last_barrier);
  const Time whole_warp = lanes == warp.present ? now : order.all_synced;
  if (whole_warp > last_barrier)
    known.raise(ScopeLevel::Warp, warp_of(warp.first_thread), whole_warp);

  const Time covered = std::max(whole_warp, last_barrier);
  for (const int lane : Lanes{lanes == warp.present ? 0 : lanes}) {
    known.raise(ScopeLevel::Thread, warp.first_thread + lane, now);
    for (const int other : Lanes{order.some_synced > covered ? ~lanes : 0}) {
      const Time synced = order.lanes_synced[lane][other];
      if (synced > covered) known.raise(ScopeLevel::Thread, warp.first_thread + other, synced);
    }
  }
  return known;
}

bool Ordering::happens_before(const AccessRecord& earlier, const Request& request, int lane) {
  const Warp& warp = request.warp;
  const int own = request.thread_lane(lane);
  const ThreadId me = warp.first_thread + own;
  const BlockOrder& block = of(warp.block);
  const WarpOrder& order = of(warp);
  if (earlier.thread == me) return true;
  if (block_of(earlier.thread) == block_of(me) && earlier.time < block.last_barrier) return true;
  if (warp_of(earlier.thread) == warp_of(me) &&
      earlier.time <
          std::max(order.all_synced, order.lanes_synced[own][earlier.thread % kWarpSize])) {
    return true;
  }

  const MemoryAccess& access = request.instruction.memory;
  const bool bypasses_caches = (access.flags & kStrong) != 0 || access.bypasses_l1;
  const bool is_strong_write = (earlier.flags & (kStrong | kWrites)) == (kStrong | kWrites);
  const auto has_read_it = [&](const Clock& clock) {
    return is_strong_write &&
           earlier.time < clock.time_of(ScopeLevel::Word, word_of(place_of(request, lane)));
  };
  const auto covers = [&](const Clock& clock) {
    return warp.device.timeline.covers(clock, earlier);
  };
  const auto knows = [&](const Knowledge& knowledge) {
    return covers(knowledge.acquired) || has_read_it(knowledge.acquired) ||
           std::ranges::any_of(knowledge.seen, has_read_it) ||
           (bypasses_caches && std::ranges::any_of(knowledge.seen, covers));
  };
  return knows(block.common) || knows(order.common) ||
         (has_lane(order.informed, own) && knows(order.lanes[own]));
}

bool Ordering::lacks_only_acquire(const AccessRecord& earlier, const Request& request, int lane) {
  const Warp& warp = request.warp;
  const WarpOrder& order = of(warp);
  const int own = request.thread_lane(lane);
  Knowledge all = of(warp.block).common;
  all.join(order.common);
  if (has_lane(order.informed, own)) all.join(order.lanes[own]);
  const auto covers = [&](const Clock& clock) {
    return warp.device.timeline.covers(clock, earlier);
  };
  return std::ranges::any_of(all.seen, covers) || std::ranges::any_of(all.behind_lock, covers);
}

}  // namespace sim
