// Which values decide what a kernel does, and not only what it computes. A time can be estimated,
// and addresses can be checked, on wrong data as long as none of it is such a value.
#pragma once

#include <unordered_map>

#include "sim/program/kernel.hpp"

namespace sim {

enum class Steers : u8 {
  Nothing,
  Arithmetic,  ///< A branch that only chooses how to compute values which steer nothing more.
  Branch,
  Work,  ///< An address, or how often a loop runs.
};

struct Steering {
  Steers of(const Instruction& instruction) const {
    const auto found = results.find(&instruction);
    return found == results.end() ? Steers::Nothing : found->second;
  }

  /// Of the loads, atomics and matrix products.
  std::unordered_map<const Instruction*, Steers> results;
  bool needs_matrix_values = false;
  /// A block takes work from a common counter until there is none, so one that runs alone takes
  /// all.
  bool draws_work = false;
  bool launches_from_device = false;
};

Steering steering_of(const Kernel& kernel);

/// Whether a register of one of the kernel's routines is computed from what is in global memory.
bool depends_on_global_loads(const Kernel& kernel, const Routine& routine, Slot slot);

}  // namespace sim
