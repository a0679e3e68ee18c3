#pragma once

#include "sim/instructions/matrix_registers.hpp"
#include "sim/machine/warpgroup.hpp"

namespace sim {

/// A factor of a wgmma that lies in shared memory, as its 64-bit descriptor tells.
class SharedFactor {
 public:
  /// Throws KernelAborted if the descriptor is not valid, or not the same in all threads. With
  /// `transposed`, neighbours in memory lie along M or N, and otherwise along K.
  SharedFactor(const Warpgroup& group, Slot descriptor, const Fragment& fragment, bool transposed);

  /// One warp's part, from row `first_line` of A or column `first_line` of B on. The warpgroup's
  /// agent reads it, so whoever changes it without having waited is found to race.
  Cells read(Warp& warp, u32 first_line, const Instruction& access,
             UndefinedCells& undefined) const;

 private:
  u64 address_of(u32 line, u32 k) const;

  const Fragment& fragment_;
  bool transposed_;
  u32 start_, leading_bytes_, stride_bytes_, base_offset_;
  u32 row_bytes_;  ///< The width of the swizzle, or 16 without one.
};

}  // namespace sim
