// Instructions that four warps in a row execute as one: wgmma.mma_async and setmaxnreg.
#pragma once

#include "sim/machine/frame.hpp"
#include "sim/memory/history.hpp"

namespace sim {

constexpr u32 kWarpgroupWarps = 4;
constexpr u32 kWarpgroupThreads = kWarpgroupWarps * kWarpSize;

struct Warpgroup {
  using Members = std::array<Warp*, kWarpgroupWarps>;

  /// The instruction that all 128 threads have reached and wait at, or null. Throws KernelAborted
  /// if some wait at one that the others can no longer reach.
  const Instruction* gathered() const;
  /// Throws KernelAborted if others wait for the threads that have just exited.
  void note_exit() const { gathered(); }
  /// Lets the threads go on from there.
  void release() const;
  /// Throws KernelAborted if threads wait here. Call it when nothing else can happen.
  void fail_if_stuck() const;

  Members warps{};            ///< Null where the block ends.
  ThreadId agent = kNoAgent;  ///< Reads the tiles of its wgmma instructions.
  u32 registers = 0;          ///< Of each thread, as setmaxnreg has left them.
};

Warpgroup& warpgroup_of(const Warp& warp);

/// Makes lanes wait for their warpgroup. True once it is complete: then `frame` and `current` of
/// all four warps are at the instruction.
bool arrive_in_warpgroup(Warp& warp, const Instruction& instruction, LaneMask lanes);

/// The handler of setmaxnreg. Its input is the new count, and its variant is 1 for `.inc`.
void change_register_count(Warp& warp, const Instruction& instruction, LaneMask lanes);

}  // namespace sim
