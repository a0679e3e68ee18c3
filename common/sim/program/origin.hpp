#pragma once

#include <map>

#include "ptx/syntax.hpp"
#include "sim/program/kernel.hpp"

namespace sim {

/// Leads from a routine back to the PTX that it was decoded from. Only code that was compiled with
/// -G has one. In such code each register must keep a slot of its own, and each statement its
/// place.
struct Origin {
  /// Within its space. A local one counts from the start of the frame.
  struct Address {
    Space space;
    u64 offset;
  };

  const ptx::Unit* unit = nullptr;
  const ptx::Function* function = nullptr;
  std::vector<u32> first_instruction;  ///< Of each statement, and then of the final return.
  std::map<std::string, Slot, std::less<>> registers;
  std::map<std::string, Address, std::less<>> variables;  ///< The function's own.
};

}  // namespace sim
