#pragma once

#include <vector>

#include "sim/machine/wgmma_registers.hpp"
#include "sim/program/kernel.hpp"

namespace sim {

/// One activation of a routine, shared by the lanes that made the call together.
struct Frame {
  const Routine* routine = nullptr;
  Frame* caller = nullptr;
  const Instruction* call = nullptr;
  u32 depth = 0;
  u32 local_start = 0;
  u64 stack_bytes = 0;  ///< Of a GPU's stack, for this frame and those of its callers.
  LaneMask occupants = 0;
  std::vector<Row> registers;
  /// The serial number of the block whose uniform values are among the registers.
  u32 uniforms_of = ~u32{0};
  std::vector<LaneMask> undefined;          ///< For each slot.
  std::vector<const Instruction*> origins;  ///< Where each slot's undefined value came from.
  std::vector<RegisterMark> marks;  ///< For each slot, or empty before the first wgmma.fence.

  u32 local_end() const { return local_start + routine->frame_bytes; }
  LaneMask undefined_lanes(Slot slot) const { return is_constant(slot) ? 0 : undefined[slot]; }

  void set_undefined(Slot slot, LaneMask written, LaneMask lanes, const Instruction* origin) {
    undefined[slot] = (undefined[slot] & ~written) | (lanes & written);
    if ((lanes & written) != 0) origins[slot] = origin;
  }

  void set_predicate(Slot slot, LaneMask written, LaneMask value) {
    registers[slot][0] = (registers[slot][0] & ~written) | (value & written);
  }
};

/// Lanes of a warp that are at the same instruction of the same frame.
struct Path {
  Path(const Instruction* at, Frame* frame, LaneMask lanes, bool yielded = false)
      : at(at), frame(frame), lanes(lanes), yielded(yielded) {}

  const Instruction* at;
  Frame* frame;
  LaneMask lanes;
  bool yielded;  ///< Is waiting in a loop, and lets all others go first.
};

}  // namespace sim
