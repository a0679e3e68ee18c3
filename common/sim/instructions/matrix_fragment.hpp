// How the registers of a warp hold a matrix, for D = A * B + C.
#pragma once

#include "sim/decode/decoder.hpp"

namespace sim {

struct MatrixShape {
  u32 m, n, k;
};

/// Unlike a Type, it may be narrower than a byte.
struct ElementType {
  Type::Kind kind;
  u32 bits;

  bool is_integer() const { return kind <= Type::Kind::Signed; }
  Type as_type() const { return {kind, static_cast<u8>(bits / 8)}; }
};

enum class MatrixRole : u8 { A, B, C };

/// Both factors are indexed with k second: A has m rows, and B has n.
struct Fragment {
  /// wmma gives factors of f16 eight registers whatever their size, by repeating them.
  Fragment(MatrixRole role, MatrixShape shape, ElementType element, bool is_wmma);

  /// row * columns + column, for an element of one lane's register.
  u32 cell(u32 in_register, u32 element_number, int lane) const {
    return cells[(in_register % distinct_registers * per_register + element_number) * kWarpSize +
                 lane];
  }

  MatrixRole role;
  ElementType element;
  u32 rows, columns;
  u32 per_register;
  u32 distinct_registers;
  u32 registers;
  std::vector<u16> cells;
};

MatrixShape take_matrix_shape(Decoder& decoder);
std::optional<ElementType> take_element_type(Decoder& decoder);

// Each binds the next operand, and checks its length.
void bind_fragment_input(Decoder& decoder, const Fragment& fragment);
void bind_fragment_output(Decoder& decoder, const Fragment& fragment);

}  // namespace sim
