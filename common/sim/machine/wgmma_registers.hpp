// Who may use the registers of a wgmma, and when.
//
// nvcc does not know that a wgmma runs on after its asm statement. It copies registers and moves
// arithmetic across fences and waits, and ptxas puts that right. So neither is a finding. Their
// results are followed instead, and judged where they reach an instruction that nvcc cannot move:
// a store, a branch, a shuffle or the next wgmma.
#pragma once

#include <span>

#include "sim/memory/clock.hpp"
#include "sim/program/kernel.hpp"

namespace sim {

/// A warp's wgmma instructions, which are numbered from 1 and complete in order.
struct WgmmaQueue {
  struct Group {
    u32 last;
    Time committed;
  };

  u32 issued = 0, completed = 0;
  std::vector<Group> groups;  ///< Committed, and not yet waited for.
  u32 fences = 0;
};

/// What a register has to do with wgmma.
struct RegisterMark {
  /// A wgmma, by its number in the queue.
  struct Use {
    u32 number = 0;
    const Instruction* instruction = nullptr;
  };

  Use result_of;    ///< The value is its result, or was computed from that.
  Use factor_of;    ///< Reads the register as a part of A.
  u32 columns = 0;  ///< The N of `result_of`, until anything but a copy has used the value.
  u32 fences = 0;   ///< The queue's count at `last_access`.
  const Instruction* last_access = nullptr;
};

/// For every instruction of a warp from its first wgmma.fence on, before it is executed.
void follow_wgmma_registers(Warp& warp, const Instruction& instruction, LaneMask lanes);

/// Adds the warp's current instruction to its queue. Without `accumulates`, it only writes `d`.
void issue_wgmma(Warp& warp, std::span<const Slot> d, std::span<const Slot> a, u32 columns,
                 bool accumulates);

}  // namespace sim
