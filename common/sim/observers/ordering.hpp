// Which accesses happen before which, by the PTX memory model.
//
// Barriers, the common case, are a single time stamp. Fences, flags and launches go through clocks,
// and belong to single threads: what one lane has fenced or acquired reaches the others only at a
// barrier or a __syncwarp.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "sim/machine/observer.hpp"
#include "sim/observers/block_lifetime.hpp"
#include "sim/observers/unrecorded_reads.hpp"

namespace sim {

/// The scopes that make a difference between threads: block, cluster and device.
constexpr u32 kTiers = 3;
using ClockByTier = std::array<Clock, kTiers>;

/// What has been released at each address by a strong store or an atomic.
using Releases = std::unordered_map<u64, Clock>;

/// What a thread, or each thread of a group, has learnt from others and has ready for them.
struct Knowledge {
  void join(const Knowledge& other);
  bool empty() const { return *this == Knowledge{}; }
  bool operator==(const Knowledge&) const = default;

  Clock acquired;
  /// Released at flags that were read without acquiring. It orders later accesses that bypass the
  /// caches, and a fence of the tier's scope acquires it.
  ClockByTier seen;
  /// The same for a lock that was taken. It orders nothing until that fence.
  ClockByTier behind_lock;
  /// What a strong write would release to the threads of each tier.
  ClockByTier fenced;
};

struct WarpOrder {
  /// Lanes that know more than their warp are rare, so they have room only once there is one.
  Knowledge& of_lane(int lane);
  /// What the lanes know becomes common to them all.
  void pool();

  Time all_synced = 0;
  Time some_synced = 0;
  /// For each pair of lanes, the time of their last __syncwarp with a partial mask.
  std::array<std::array<Time, kWarpSize>, kWarpSize> lanes_synced{};
  Knowledge common;
  LaneMask informed = 0;  ///< The lanes that have an entry in `lanes`.
  std::vector<Knowledge> lanes;
  /// What the last fence of all 32 lanes covered, and the lanes that have fenced nothing since. One
  /// entry for the warp keeps clocks far smaller than one for each thread.
  ClockByTier fenced_together;
  std::array<LaneMask, kTiers> only_together{};
};

struct BlockOrder {
  /// Accesses to the block's shared memory from before this time cannot race any more.
  Time shared_floor() const { return opened != 0 ? opened : last_barrier; }

  Time started = 0;
  Time last_barrier = 0;
  Time opened = 0;  ///< Since when others than its own threads may use its shared memory.
  Knowledge common;
  Clock fenced_for_copies;  ///< By fence.proxy.async.
  bool has_fenced = false;
  Releases for_block, for_cluster;  ///< A cluster's are those of its first block.
  Visits visits;
  std::vector<WarpOrder> warps;
  UnrecordedReads unrecorded;
};

/// One word that strong accesses use, in global memory or in the shared memory of some block.
u64 place_of(const Request& request, int lane);

class Ordering {
 public:
  BlockOrder& of(const Block& block);
  WarpOrder& of(const Warp& warp);

  void start(Block& block);
  void meet(Warp& warp, LaneMask lanes);
  void exchange(Warp& warp, LaneMask lanes);
  void meet(Block& block);
  void fence(Warp& warp, LaneMask lanes, Fence fence);
  void acquire(Warp& warp, LaneMask lanes, const Clock& clock);

  /// The two halves of a strong access. A read takes what was released at its address.
  void read_releases(const Request& request, LaneMask took_lock);
  void release(const Request& request);

  /// All that is known to have happened before this point of any of the lanes.
  Clock known_to(Warp& warp, LaneMask lanes);
  /// What the lanes have fenced, or know to be fenced, for the threads of a scope.
  Clock fenced_by(const Warp& warp, LaneMask lanes, Scope scope);
  /// What any of the lanes has acquired.
  Clock acquired_by(const Warp& warp, LaneMask lanes);

  /// Whether an access to the same memory comes before one lane of the request.
  bool happens_before(const AccessRecord& earlier, const Request& request, int lane);

  /// Whether it would, had the lane acquired all that was released at the flags it has seen.
  bool lacks_only_acquire(const AccessRecord& earlier, const Request& request, int lane);

 private:
  Releases& releases_of(const Warp& warp, u32 tier);

  std::deque<BlockOrder> blocks_;  ///< By Block::slot.
  Releases for_device_;
  Time era_ = 0;  ///< Of `for_device_`.
};

}  // namespace sim
