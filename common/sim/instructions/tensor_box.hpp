#pragma once

#include "sim/instructions/bulk_transfer.hpp"
#include "sim/memory/tensor_map.hpp"

namespace sim {

/// The part of a tensor that one copy moves.
class TensorBox {
 public:
  /// The instruction's inputs start with the map's address and `rank` coordinates. Throws
  /// KernelAborted if the hardware would refuse them.
  TensorBox(Warp& warp, int lane, u32 rank, bool stores);

  u64 bytes() const { return rows_ * row_bytes_; }
  u16 filler() const;
  Type element() const { return map_.element; }
  /// Leaves out what lies outside the tensor. A store runs on to the end of a row's last unit.
  Footprint in_global() const;
  Footprint in_shared(u64 address) const;

 private:
  u64 count_along(u32 axis) const {
    return (map_.box[axis] + map_.steps[axis] - 1) / map_.steps[axis];
  }
  std::optional<u64> row_address(u64 row) const;

  Warp& warp_;
  int lane_;
  bool stores_;
  TensorMap map_;
  std::array<i64, TensorMap::kMaxRank> corner_{};
  u64 rows_ = 1;
  u64 row_bytes_ = 0;
};

}  // namespace sim
