// Follows undefined values through registers.
//
// Correct kernels load uninitialised memory and then discard it, so a load is no finding. The value
// is tracked instead, and reported once it has an effect: as an address, a branch condition, or a
// result in global memory.
#pragma once

#include "sim/machine/undefined_messages.hpp"
#include "sim/machine/warp.hpp"

namespace sim {

/// Carries undefinedness from an instruction's inputs to its results. Call before executing it.
void propagate_undefined(Warp& warp, const Instruction& instruction, LaneMask lanes);

/// Reports if `slot` is undefined in any of the lanes. `use` completes "the value ...".
inline void require_defined(Warp& warp, Slot slot, LaneMask lanes, const char* use) {
  if (const LaneMask undefined = warp.frame->undefined_lanes(slot) & lanes) {
    report_undefined(warp, *warp.frame->origins[slot], first_lane(undefined), use);
  }
}

}  // namespace sim
