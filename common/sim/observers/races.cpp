#include "sim/observers/races.hpp"

#include <algorithm>

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/observers/race_messages.hpp"

namespace sim {
namespace {

AccessRecord first_record_of(const Request& request) {
  const Warp& warp = request.warp;
  return {warp.device.timeline.now(), request.agent != kNoAgent ? request.agent : warp.first_thread,
          warp.site(), request.instruction.memory.flags};
}

/// Enters the accesses of one request in a History.
class Recorder {
 public:
  /// `first` is the record of lane 0.
  Recorder(History& history, const BlockOrder& order, u32 block, Time floor, AccessRecord first)
      : history_(history),
        flags_(first.flags),
        block_(block),
        last_barrier_(order.last_barrier),
        floor_(floor),
        mine_(first) {}

  void record(const UnrecordedReads::Read& read) {
    for_each_cell(read.offsets, read.lanes, read.bytes, kWarpSize - 1,
                  [&](int, u64 cell) { remember_shared_use(cell); });
  }

 protected:
  /// An agent's lanes are all one thread, so it has no `lane_bits`.
  template <class Offsets, class Visit>
  void for_each_cell(const Offsets& offsets, LaneMask lanes, u32 bytes, u32 lane_bits,
                     Visit visit) {
    const u32 shift = history_.cell_shift;
    const u32 cells = bytes >> shift;
    const ThreadId first_thread = mine_.thread;
    for (const int lane : Lanes{lanes}) {
      mine_.thread = first_thread + (lane & lane_bits);
      const u64 first = offsets[lane] >> shift;
      for (u64 cell = first; cell < first + cells; ++cell) visit(lane, cell);
    }
  }

  /// The quick part of happens_before().
  bool is_settled(const AccessRecord& record) const {
    return record.time < floor_ || record.thread == mine_.thread ||
           (record.time < last_barrier_ && block_of(record.thread) == block_);
  }

  /// Many threads may read or atomically update a cell at once, and there is room for two. One
  /// is the latest. The other is of another kind if there has been one, since it races with other
  /// accesses, and otherwise the farthest from the latest.
  [[gnu::always_inline]] void remember_shared_use(u64 cell) {
    AccessRecord& latest = history_.latest[cell];
    if (latest.time >= floor_ && (is_other_kind(latest) || !is_settled(latest))) {
      AccessRecord& earlier = history_.earlier[cell];
      if (is_better_witness(latest, earlier)) earlier = latest;
    }
    latest = mine_;
  }

  bool is_other_kind(const AccessRecord& record) const {
    return ((record.flags ^ flags_) & (kWrites | kStrong | kDataRead | kBlockScope)) != 0;
  }

  bool is_better_witness(const AccessRecord& one, const AccessRecord& other) const {
    if (other.time < floor_) return true;
    if (is_other_kind(one) != is_other_kind(other)) return is_other_kind(one);
    if (is_settled(one) != is_settled(other)) return is_settled(other);
    return (one.thread ^ mine_.thread) >= (other.thread ^ mine_.thread);
  }

  History& history_;
  const u16 flags_;
  const u32 block_;
  const Time last_barrier_;
  const Time floor_;
  AccessRecord mine_;
};

class RaceCheck : Recorder {
 public:
  RaceCheck(Ordering& ordering, const Request& request, NoteId note)
      : Recorder(request.region->history, ordering.of(request.warp.block),
                 request.warp.block.serial,
                 request.space == Space::Shared ? ordering.of(*request.owner).shared_floor()
                                                : request.warp.device.timeline.era_start(),
                 first_record_of(request)),
        ordering_(ordering),
        request_(request),
        warp_(request.warp),
        shared_(request.space == Space::Shared) {
    if (note != kNoNote) {
      mine_.site = note;
      mine_.flags |= kNoted;
    }
    if (request.agent != kNoAgent) mine_.flags |= kAsync;
    // A time of its own tells which reads came before a strong store, and which have seen it.
    if ((flags_ & (kStrong | kWrites | kAtomicUpdate)) == (kStrong | kWrites)) {
      mine_.time = warp_.device.timeline.tick();
    }
    history_.prepare(request.region->size, request.instruction.memory.bytes, floor_);
  }

  void run(LaneMask silent) {
    if (flags_ & kAtomicUpdate) {
      history_.last_update = mine_.time;
      for_each_cell([&](int lane, u64 cell) {
        check_all(lane, cell);
        remember_shared_use(cell);
      });
    } else if (flags_ & kWrites) {
      history_.last_store = mine_.time;
      const bool was_updated = history_.last_update >= floor_;
      for_each_cell([&](int lane, u64 cell) {
        if (!has_lane(silent, lane)) {
          check_all(lane, cell);
        } else if (was_updated) {
          check_counting(lane, cell);
        }
        history_.stores[cell] = mine_;
      });
    } else if (history_.last_update >= floor_) {
      for_each_cell([&](int lane, u64 cell) {
        check_all(lane, cell);
        remember_shared_use(cell);
      });
    } else {
      const bool was_stored = history_.last_store >= floor_;
      for_each_cell([&](int lane, u64 cell) {
        if (was_stored) check(history_.stores[cell], lane, cell);
        remember_shared_use(cell);
      });
    }
    if (shared_ && (request_.owner != &warp_.block || (flags_ & kAsync))) {
      note_visit(ordering_, request_, mine_);
    }
  }

 private:
  template <class Visit>
  void for_each_cell(Visit visit) {
    Recorder::for_each_cell(request_.offsets, request_.lanes, request_.instruction.memory.bytes,
                            request_.agent != kNoAgent ? 0 : kWarpSize - 1, visit);
  }

  [[gnu::always_inline]] void check_all(int lane, u64 cell) {
    check(history_.stores[cell], lane, cell);
    check(history_.latest[cell], lane, cell);
    check(history_.earlier[cell], lane, cell);
  }

  /// Storing the value that is there disturbs no read and no other store. But between two
  /// additions that cancel, it would have made a difference.
  void check_counting(int lane, u64 cell) {
    for (const AccessRecord* record : {&history_.latest[cell], &history_.earlier[cell]}) {
      if ((record->flags & (kAtomicUpdate | kIdempotent)) == kAtomicUpdate) {
        check(*record, lane, cell);
      }
    }
  }

  [[gnu::always_inline]] void check(const AccessRecord& record, int lane, u64 cell) {
    // The common case of a histogram, in which conflicts_with() would find nothing.
    constexpr u32 kKinds = kAtomicUpdate | kVolatile | kBlockScope | kClusterScope;
    if ((record.flags & kKinds) == kAtomicUpdate && (flags_ & kKinds) == kAtomicUpdate) return;
    if (!is_settled(record) && conflicts_with(record)) check_order(record, lane, cell);
  }

  [[gnu::noinline]] void check_order(const AccessRecord& record, int lane, u64 cell) const {
    if (ordering_.happens_before(record, request_, lane) || has_seen(record, lane, cell)) return;
    if (is_library_working_in_place(record) || is_library_starting_early(record)) return;
    if ((record.flags & mine_.flags & kNoted) &&
        warp_.device.timeline.notes.order_is_immaterial(record.site, mine_.site)) {
      return;
    }
    if ((record.flags & flags_ & kStrong) && ((record.flags | flags_) & kFilterRead) &&
        is_in_scope(record)) {
      return note_filter(request_, record);
    }
    report_race(ordering_, request_, lane, record);
  }

  /// CUB and Thrust select in place. A block overwrites an earlier tile only after that tile's
  /// block has published a count, which it could not compute before it had read the tile.
  bool is_library_working_in_place(const AccessRecord& record) const {
    const Grid& grid = warp_.block.grid;
    const Kernel& kernel = *grid.launch.kernel;
    return (record.flags & flags_ & kInLibrary) && !(record.flags & kWrites) && !shared_ &&
           kernel.waits_in_library && !kernel.communicates_itself && !grid.launch.cooperative &&
           warp_.device.timeline.grid_of(record.thread) == grid.id;
  }

  /// CUB's merge sort reads before its wait where the kernel before it never lets it start early.
  /// NVIDIA can promise itself that those writes are visible.
  bool is_library_starting_early(const AccessRecord& record) const {
    const Task& task = warp_.block.grid.task;
    return (flags_ & kInLibrary) && task.primary &&
           warp_.device.timeline.covers(task.known, record);
  }

  /// All threads agree on the order of the strong writes to one word. So a thread that has looked
  /// at the word comes after those before it: the one that draws the last ticket may reset the
  /// counter.
  bool has_seen(const AccessRecord& record, int lane, u64 cell) const {
    const AccessRecord& look = history_.latest[cell];
    return (record.flags & (kStrong | kWrites)) == (kStrong | kWrites) && &record != &look &&
           (look.flags & (kStrong | kDataRead | kResultUnused)) == kStrong &&
           record.time <= look.time && is_in_scope(record) &&
           ordering_.happens_before(look, request_, lane);
  }

  bool is_in_scope(const AccessRecord& record) const {
    const u32 either = flags_ | record.flags;
    if (either & kBlockScope) return block_of(record.thread) == block_of(mine_.thread);
    const Timeline& timeline = warp_.device.timeline;
    return !(either & kClusterScope) ||
           timeline.cluster_of(record.thread) == timeline.cluster_of(mine_.thread);
  }

  bool conflicts_with(const AccessRecord& record) const {
    const u32 either = flags_ | record.flags;
    const u32 both = flags_ & record.flags;
    const bool same_warp = warp_of(record.thread) == warp_of(mine_.thread);
    if (!(either & kWrites)) return false;
    if (!(both & kStrong)) return !(same_warp && (both & kInLibrary));
    if (!is_in_scope(record)) return true;
    if (either & kInLibrary) return false;
    // Volatile is fine for a flag. It does not publish data, stop lost updates, or keep a warp in
    // lockstep.
    if (either & (kDataRead | kFilterRead)) return true;
    if (both & kWrites)
      return (both & kVolatile) || ((either & kVolatile) && (either & kResultUnused));
    return (both & kVolatile) && shared_ && same_warp && !ordering_.of(warp_.block).has_fenced;
  }

  Ordering& ordering_;
  const Request& request_;
  Warp& warp_;
  const bool shared_;
};

void record_reads(const BlockOrder& order, UnrecordedReads& unrecorded, Block& block) {
  History& history = block.shared.history;
  for (const UnrecordedReads::Read& read : unrecorded.reads()) {
    history.prepare(block.shared.size, read.bytes, order.shared_floor());
    Recorder(history, order, block.serial, order.shared_floor(), read.first).record(read);
  }
  unrecorded.clear();
}

/// True if the request is a read of shared memory that needs nothing more for now.
bool put_off(Ordering& ordering, const Request& request) {
  BlockOrder& order = ordering.of(*request.owner);
  UnrecordedReads& unrecorded = order.unrecorded;
  const u16 flags = request.instruction.memory.flags;
  const u64 parts = UnrecordedReads::parts_of(request);
  const bool is_plain_read = order.opened == 0 && !(flags & (kWrites | kStrong));
  if (is_plain_read && unrecorded.add(parts, request, first_record_of(request))) return true;
  if (unrecorded.is_in_the_way(parts)) record_reads(order, unrecorded, *request.owner);
  if (flags & kWrites) unrecorded.note_write(parts);
  return false;
}

}  // namespace

void check_races(Ordering& ordering, const Request& request, const Effect& effect) {
  if (request.space == Space::Shared && put_off(ordering, request)) return;
  RaceCheck(ordering, request, effect.note).run(effect.silent);
}

void settle_unrecorded_reads(Ordering& ordering, Block& block) {
  BlockOrder& order = ordering.of(block);
  // A barrier of the threads does not end the copies that may race with them.
  if (order.opened != 0) record_reads(order, order.unrecorded, block);
  order.unrecorded.forget();
}

}  // namespace sim
