// Who has used each cell of a region during a speculative run, and what it held before.
//
// This is far cheaper than the race checker's History, because it only has to say whether there may
// be a race, and not between which lines.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "sim/machine/pattern.hpp"
#include "sim/memory/region.hpp"

namespace sim {

/// A thread between two barriers of its block.
struct Claimant {
  u64 block;  ///< Its index in the grid.
  u32 barriers_passed;
  u32 first_thread;  ///< Of its warp, within the block.
};

enum class Use : u8 { Read, Write, Update };

/// The lanes that meet an earlier use which nothing is known to order.
struct Clashes {
  LaneMask in_block = 0;
  LaneMask between_blocks = 0;
};

/// The record of 4 KiB of a region.
struct ClaimedPage {
  static constexpr u64 kBytes = Region::kPageBytes;

  std::array<u8, kBytes> data;
  std::vector<u8> state;  ///< Just one, if all bytes have the same.
  /// One tag stands for a run of eight cells, as long as neighbouring lanes use them side by side.
  /// After that it leads to eight of `cell_tags`.
  std::vector<u64> run_tags, cell_tags;
};

/// Keeps pages from one launch to the next, since fresh memory is slow to touch.
class SparePages {
 public:
  std::unique_ptr<ClaimedPage> take();
  /// Only while no worker runs.
  void give_back(ClaimedPage* page) { spare_.emplace_back(page); }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<ClaimedPage>> spare_;
};

class Claims {
 public:
  /// No access may be narrower than a cell.
  Claims(Region& region, u32 cell_bytes, SparePages& spare_pages);
  ~Claims();
  Claims(const Claims&) = delete;
  Claims& operator=(const Claims&) = delete;

  /// Call before the access is made. Any number of threads may do so at once.
  Clashes claim(const Claimant& who, Use use, const Row& offsets, LaneMask lanes, u32 bytes,
                Pattern pattern);
  /// For a region that only one thread at a time writes, and none reads.
  void keep_old_values(const Row& offsets, LaneMask lanes);
  /// Puts back all that was written. Call it when no worker runs.
  void undo();

 private:
  struct Entry {
    std::atomic_flag is_locked;
    ClaimedPage* page;
  };
  class Holder;

  ClaimedPage& page_at(u64 number);

  Region& region_;
  const u32 cell_shift_;
  SparePages& spare_pages_;
  ZeroedArray<Entry> entries_;
  std::mutex mutex_;
  std::vector<u64> used_pages_;
};

}  // namespace sim
