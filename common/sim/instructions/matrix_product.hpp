// The arithmetic of tensor cores.
#pragma once

#include "sim/instructions/matrix_fragment.hpp"

namespace sim {

/// The bits of each element, row by row.
using Cells = std::vector<u64>;

struct Product {
  Fragment a, b, c, d;
  bool saturates = false;
  bool counts_differences = false;        ///< For single bits: xor in place of and.
  Rounding rounding = Rounding::Nearest;  ///< For f64.
  u32 summed_at_once = 0;                 ///< For narrower floats, from capability 9.0 on.
};

Cells multiply(const Product& product, const Cells& a, const Cells& b, const Cells& c,
               int capability);

}  // namespace sim
