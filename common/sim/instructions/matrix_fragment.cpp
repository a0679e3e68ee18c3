#include "sim/instructions/matrix_fragment.hpp"

#include <algorithm>
#include <utility>

namespace sim {
namespace {

// Lanes form 8 groups of 4. A group holds one row of a tile, and each of its lanes a few columns.
constexpr u32 kGroupLanes = 4;
constexpr u32 kTileRows = kWarpSize / kGroupLanes;

struct Cell {
  u32 row, column;
};

/// Tiles are numbered down 16 rows first, then across, and then further down. Without `in_pairs`,
/// they are numbered across first.
Cell cell_in_tiles(u32 element, u32 lane, u32 run, Cell size, bool in_pairs) {
  const u32 tile_columns = kGroupLanes * run, tiles_across = size.column / tile_columns;
  const u32 stacked = in_pairs && size.row > kTileRows ? 2 : 1;
  const u32 tile = element / run;
  const u32 down = tile % stacked + tile / stacked / tiles_across * stacked;
  return {down * kTileRows + lane / kGroupLanes,
          tile / stacked % tiles_across * tile_columns + lane % kGroupLanes * run + element % run};
}

void require_length(std::size_t length, const Fragment& fragment) {
  if (length != fragment.registers) unsupported("its registers do not match its shape");
}

}  // namespace

Fragment::Fragment(MatrixRole role, MatrixShape shape, ElementType element, bool is_wmma)
    : role(role),
      element(element),
      rows(role == MatrixRole::B ? shape.n : shape.m),
      columns(role == MatrixRole::C ? shape.n : shape.k),
      per_register(std::max(32 / element.bits, 1U)),
      distinct_registers(rows * columns / kWarpSize / per_register),
      registers(is_wmma && role != MatrixRole::C && element.kind == Type::Kind::F16
                    ? 8
                    : distinct_registers) {
  const u32 run = role == MatrixRole::C ? 2 : per_register;
  if (columns % (kGroupLanes * run) != 0)
    unsupported("this shape is not implemented for this type");
  // For its wide shape, wmma computes the transposed product, with the factors swapped.
  const bool swapped = is_wmma && shape.m < shape.n;
  const bool transposed = swapped && role == MatrixRole::C;
  const bool in_pairs = role == MatrixRole::C || (role == MatrixRole::A) != swapped;
  for (u32 index = 0; index < distinct_registers * per_register; ++index) {
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      Cell at = cell_in_tiles(index, lane, run,
                              transposed ? Cell{columns, rows} : Cell{rows, columns}, in_pairs);
      if (transposed) std::swap(at.row, at.column);
      cells.push_back(static_cast<u16>(at.row * columns + at.column));
    }
  }
}

MatrixShape take_matrix_shape(Decoder& d) {
  constexpr auto kShapes = std::to_array<MatrixShape>({{8, 8, 4},
                                                       {8, 8, 16},
                                                       {8, 8, 32},
                                                       {8, 8, 128},
                                                       {16, 8, 4},
                                                       {16, 8, 8},
                                                       {16, 8, 16},
                                                       {16, 8, 32},
                                                       {16, 8, 64},
                                                       {16, 8, 128},
                                                       {16, 8, 256},
                                                       {16, 16, 8},
                                                       {16, 16, 16},
                                                       {32, 8, 16},
                                                       {8, 32, 16}});
  for (const MatrixShape shape : kShapes) {
    if (d.take(text("m", shape.m, "n", shape.n, "k", shape.k))) return shape;
  }
  unsupported("this shape is not implemented");
}

std::optional<ElementType> take_element_type(Decoder& d) {
  using enum Type::Kind;
  constexpr auto kTypes = std::to_array<ElementType>({{F16, 16},
                                                      {Bf16, 16},
                                                      {Tf32, 32},
                                                      {Real, 32},
                                                      {Real, 64},
                                                      {E4m3, 8},
                                                      {E5m2, 8},
                                                      {Signed, 32},
                                                      {Signed, 8},
                                                      {Unsigned, 8},
                                                      {Signed, 4},
                                                      {Unsigned, 4},
                                                      {Bits, 1}});
  const auto choice = d.take_any(
      {"f16", "bf16", "tf32", "f32", "f64", "e4m3", "e5m2", "s32", "s8", "u8", "s4", "u4", "b1"});
  return choice ? std::optional(kTypes[*choice]) : std::nullopt;
}

void bind_fragment_input(Decoder& d, const Fragment& fragment) {
  const ElementType element = fragment.element;
  require_length(d.inputs(element.kind == Type::Kind::Real ? element.as_type() : kB32), fragment);
}

void bind_fragment_output(Decoder& d, const Fragment& fragment) {
  require_length(d.outputs(), fragment);
}

}  // namespace sim
