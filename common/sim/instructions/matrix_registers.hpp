// Moves the cells of a fragment out of a warp's registers and back, with what is known of them.
#pragma once

#include "sim/instructions/matrix_product.hpp"

namespace sim {

Cells gather(const Warp& warp, const Fragment& fragment, const Slot* slots);
void scatter(Warp& warp, const Fragment& fragment, const Slot* slots, const Cells& cells);

/// A result is undefined only if its own row of A, its column of B or its cell of C is. So a tile
/// at an edge may hold anything in the rows that are never used.
class UndefinedCells {
 public:
  explicit UndefinedCells(const Product& product);

  void add_registers(const Warp& warp, const Fragment& fragment, const Slot* slots);
  /// A row of A or a column of B.
  void add_line(MatrixRole role, u32 line, const Instruction& origin);
  void mark_result(Warp& warp, const Slot* slots) const;

 private:
  const Fragment& result_;
  std::array<std::vector<bool>, 3> by_role_;
  const Instruction* origin_ = nullptr;
};

}  // namespace sim
