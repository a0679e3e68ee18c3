// Finds the values that are the same for all threads of a block: the kernel's arguments, the
// block's position and size, and what is computed from those alone. In a short kernel that is half
// of the instructions.
#include <algorithm>

#include "sim/program/analysis.hpp"

namespace sim {
namespace {

/// Depends on nothing but its inputs, and cannot fail whatever they are.
bool is_pure(const Instruction& instruction) {
  constexpr std::array<std::string_view, 14> kOpcodes{"mov", "cvt", "add", "sub", "mul",
                                                      "mad", "shl", "shr", "and", "or",
                                                      "neg", "min", "max", "setp"};
  if (instruction.wrapped) return false;  // It counts or checks something as well.
  const bool keeps_address = instruction.opcode == "cvta" && instruction.variant == 0;
  return keeps_address || std::ranges::count(kOpcodes, instruction.opcode) > 0;
}

}  // namespace

void find_uniform_values(Routine& routine) {
  std::vector<u32> writers(routine.slot_count);
  for (const auto* instructions : {&routine.code, &routine.unset_registers}) {
    for (const Instruction& instruction : *instructions) {
      for (const Slot slot : instruction.out) ++writers[slot];
    }
  }
  std::vector<bool> holds_uniform(routine.slot_count);
  const auto is_uniform = [&](Slot slot) { return is_constant(slot) || holds_uniform[slot]; };
  for (Instruction& instruction : routine.code) {
    const bool is_only_writer = instruction.out.size() == 1 && instruction.guard == kNoSlot &&
                                instruction.out[0] >= kFirstFreeSlot &&
                                writers[instruction.out[0]] == 1;
    const bool has_uniform_result =
        instruction.reads_uniform ||
        (is_pure(instruction) && std::ranges::all_of(instruction.in, is_uniform));
    if (!is_only_writer || !has_uniform_result) continue;
    instruction.is_uniform = holds_uniform[instruction.out[0]] = true;
    routine.uniform_code.push_back(&instruction);
  }
}

}  // namespace sim
