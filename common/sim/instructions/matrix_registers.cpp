#include "sim/instructions/matrix_registers.hpp"

#include "sim/machine/warp.hpp"

namespace sim {
namespace {

/// Calls `visit` with each register's number, a lane, the element's shift and its cell.
template <class Visit>
void for_each_element(const Fragment& fragment, Visit visit) {
  const u16* cell = fragment.cells.data();
  for (u32 index = 0; index < fragment.distinct_registers; ++index) {
    for (u32 element = 0; element < fragment.per_register; ++element) {
      for (int lane = 0; lane < kWarpSize; ++lane)
        visit(index, lane, element * fragment.element.bits, *cell++);
    }
  }
}

}  // namespace

Cells gather(const Warp& warp, const Fragment& fragment, const Slot* slots) {
  Cells cells(fragment.cells.size());
  const u64 width = low_bits(fragment.element.bits);
  for_each_element(fragment, [&](u32 index, int lane, u32 shift, u32 cell) {
    cells[cell] = warp.row(slots[index])[lane] >> shift & width;
  });
  return cells;
}

void scatter(Warp& warp, const Fragment& fragment, const Slot* slots, const Cells& cells) {
  const u64 width = low_bits(fragment.element.bits);
  for_each_element(fragment, [&](u32 index, int lane, u32 shift, u32 cell) {
    u64& bits = warp.result(slots[index])[lane];
    bits = (shift == 0 ? 0 : bits) | (cells[cell] & width) << shift;
  });
}

UndefinedCells::UndefinedCells(const Product& product)
    : result_(product.d),
      by_role_{std::vector<bool>(product.a.rows), std::vector<bool>(product.b.rows),
               std::vector<bool>(product.c.cells.size())} {}

void UndefinedCells::add_registers(const Warp& warp, const Fragment& fragment, const Slot* slots) {
  if (!warp.holds_undefined) return;
  const Frame& frame = *warp.frame;
  const u32 together = fragment.role == MatrixRole::C ? 1 : fragment.columns;
  for_each_element(fragment, [&](u32 index, int lane, u32, u32 cell) {
    if (has_lane(frame.undefined_lanes(slots[index]), lane))
      add_line(fragment.role, cell / together, *frame.origins[slots[index]]);
  });
}

void UndefinedCells::add_line(MatrixRole role, u32 line, const Instruction& origin) {
  by_role_[static_cast<u32>(role)][line] = true;
  origin_ = &origin;
}

void UndefinedCells::mark_result(Warp& warp, const Slot* slots) const {
  warp.holds_undefined |= origin_ != nullptr;
  if (!warp.holds_undefined) return;
  const auto& [rows, columns, cells] = by_role_;
  std::vector<LaneMask> defined(result_.registers);
  for_each_element(result_, [&](u32 index, int lane, u32, u32 cell) {
    if (!rows[cell / columns.size()] && !columns[cell % columns.size()] && !cells[cell])
      defined[index] |= lane_bit(lane);
  });
  for (u32 index = 0; index < result_.registers; ++index)
    warp.frame->set_undefined(slots[index], kAllLanes, ~defined[index], origin_);
}

}  // namespace sim
