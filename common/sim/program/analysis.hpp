// Passes over a decoded routine.
#pragma once

#include "sim/program/kernel.hpp"

namespace sim {

/// Sets `starts_block` and `rank`. Running the lowest rank first brings diverged lanes together
/// again where their branches meet, and after loops, much as a GPU does.
void rank_instructions(Routine& routine);

inline bool falls_through(const Instruction& instruction) {
  return instruction.flow == Flow::Next || instruction.flow == Flow::Waits ||
         instruction.guard != kNoSlot;
}

/// Sets `is_straight`. It comes after the ranks and the communication.
void mark_straight_instructions(Routine& routine);

/// Directly or through others, but not through pointers.
bool calls_itself(const Routine& routine);

/// Sets `skipped_barrier`.
void mark_skipped_barriers(Routine& routine);

/// Whether control can get from one instruction of a routine to another.
bool can_reach(const Routine& routine, const Instruction& from, const Instruction& to);

/// What an instruction's guard decides about: itself and, for a branch, all up to where its ways
/// meet again. Nothing if that does more than compute values, or holds a loop. Needs the ranks.
std::optional<std::vector<const Instruction*>> arithmetic_under(const Routine& routine,
                                                                u32 guarded);

/// Sets `counted_bytes` where ptxas would make one wide shared access of several narrow ones.
void merge_shared_accesses(Routine& routine, const Kernel& kernel);

/// So many bytes from the value of a slot, looking through copies and additions of constants.
struct RelativeAddress {
  Slot root = kNoSlot;
  u64 offset = 0;

  bool operator==(const RelativeAddress&) const = default;
};

/// For each instruction. Those that access no memory have no root.
std::vector<RelativeAddress> relative_addresses(const Routine& routine, const Kernel& kernel);

/// Tells flags from data among the volatile loads, finds the loads that may be stale because an
/// atomic follows, and adds to what is known of the kernel's communication.
void classify_communication(Routine& routine, Kernel& kernel);

/// Marks stores that look like one piece of a struct being copied. Such a piece may be padding,
/// which is never initialised and does no harm.
void mark_struct_copies(Routine& routine);

/// Describes the loads whose value goes into one comparison and nowhere else. See tested_load.hpp.
void mark_tested_loads(Routine& routine, const Kernel& kernel);

/// The last three passes, for code that was compiled with -G.
void analyse_unoptimised(Routine& routine, Kernel& kernel);

/// The opcode and the Instruction::detail of each of Routine::unset_registers.
inline constexpr std::string_view kUnsetOpcode = "unset";
struct UnsetRegister {
  std::vector<SiteId> sites;  ///< That may read it before it is written.
  bool is_only_copied = true;
};

/// Fills in `unset_registers`. Needs `starts_block`.
void find_unset_registers(Routine& routine);

/// Sets `is_uniform` and `uniform_code` of a kernel's own routine. Needs `unset_registers`.
void find_uniform_values(Routine& routine);

/// The lines that test a word and that then set it, if the kernel takes a lock in two such steps.
std::optional<std::pair<SiteId, SiteId>> find_split_lock(const Kernel& kernel);

}  // namespace sim
