// Which values are exact although blocks have been left out.
//
// In a grid whose blocks do not communicate, no other block changes what one has written. So a
// block of the next grid computes what it would in a whole run if it reads only inputs and such
// bytes, and the same then holds for the grid after that. The last blocks of all grids are in the
// sample, and they tend to work on the same data.
#pragma once

#include <unordered_map>
#include <vector>

#include "sim/machine/observer.hpp"
#include "sim/machine/ration.hpp"
#include "sim/observers/byte_ranges.hpp"

namespace sim {

class ExactWrites {
 public:
  void block_started(const Block& block, const Ration& ration);
  void accessed(const Request& request);
  void block_ended(const Block& block);

  /// What the latest grids have left in the region, and a whole run would have left too.
  ByteRanges of(const Region& region);

 private:
  using Written = std::unordered_map<const Region*, ByteRanges>;

  /// One launch's share of the work on a region.
  struct Chunk {
    ByteRanges::Range span{~u64{0}, 0};  ///< Of all its writes.
    ByteRanges exact;
  };

  bool reads_exact_values(const Request& request) const;

  /// Older grids do not count: a left-out block of a later one may have overwritten their values.
  Written of_block_, of_grid_, of_previous_grid_;
  /// The exception is the latest launches of one kernel, if each writes to a stretch of its own.
  std::vector<std::unordered_map<const Region*, Chunk>> chunks_;
  const Kernel* kernel_ = nullptr;
  u64 task_ = 0;                  ///< The serial number of the latest grid's.
  const Block* block_ = nullptr;  ///< The running block, for as long as it is exact.
  bool can_be_exact_ = false;     ///< Holds for the grid.
  bool sees_whole_memory_ = false;
  bool may_lack_grids_ = false;  ///< Left-out blocks may have had to launch some.
};

}  // namespace sim
