// Finds the registers that an instruction may read before any has written them. That is what the
// compiler leaves of a variable that was never set, unless it folds it away.
#include <algorithm>
#include <utility>

#include "sim/program/analysis.hpp"

namespace sim {
namespace {

template <class Visit>
void for_each_input(const Instruction& instruction, Visit visit) {
  const auto visit_register = [&](Slot slot) {
    if (!is_constant(slot) && slot >= kFirstFreeSlot) visit(slot);
  };
  std::ranges::for_each(instruction.in, visit_register);
  visit_register(instruction.guard);
  visit_register(instruction.memory.base);
}

bool always_writes(const Instruction& instruction, Slot slot) {
  return instruction.guard == kNoSlot && std::ranges::count(instruction.out, slot) > 0;
}

/// Those that are read in a basic block which has not written them before.
std::vector<Slot> registers_that_cross_blocks(const Routine& routine) {
  std::vector<u32> written_in(routine.slot_count);
  std::set<Slot> crossing;
  u32 block = 0;
  for (const Instruction& instruction : routine.code) {
    block += instruction.starts_block;
    for_each_input(instruction, [&](Slot slot) {
      if (written_in[slot] != block) crossing.insert(slot);
    });
    for (const Slot slot : instruction.out) {
      if (instruction.guard == kNoSlot) written_in[slot] = block;
    }
  }
  return {crossing.begin(), crossing.end()};
}

/// For each instruction, which of up to 64 registers may be unwritten when control gets there.
std::vector<u64> unwritten_before(const Routine& routine, const std::vector<u64>& bit_of) {
  std::vector<u64> unwritten(routine.code.size());
  unwritten[0] = ~u64{0};
  for (bool changed = true; std::exchange(changed, false);) {
    for (u32 index = 0; index < routine.code.size(); ++index) {
      const Instruction& instruction = routine.code[index];
      u64 left = unwritten[index];
      for (const Slot slot : instruction.out) {
        if (always_writes(instruction, slot)) left &= ~bit_of[slot];
      }
      for (const u32 target : instruction.targets) {
        changed |= target <= index && (left & ~unwritten[target]) != 0;
        unwritten[target] |= left;
      }
      if (falls_through(instruction)) unwritten[index + 1] |= left;
    }
  }
  return unwritten;
}

}  // namespace

void find_unset_registers(Routine& routine) {
  const std::vector<Slot> candidates = registers_that_cross_blocks(routine);
  std::map<Slot, std::vector<u32>> readers;
  for (std::size_t first = 0; first < candidates.size(); first += 64) {
    std::vector<u64> bit_of(routine.slot_count);
    for (std::size_t bit = 0; bit < 64 && first + bit < candidates.size(); ++bit)
      bit_of[candidates[first + bit]] = u64{1} << bit;
    const std::vector<u64> unwritten = unwritten_before(routine, bit_of);
    for (u32 index = 0; index < routine.code.size(); ++index) {
      if (routine.code[index].in_library) continue;
      for_each_input(routine.code[index], [&](Slot slot) {
        if (unwritten[index] & bit_of[slot]) readers[slot].push_back(index);
      });
    }
  }
  for (const auto& [slot, indices] : readers) {
    Instruction& origin = routine.unset_registers.emplace_back();
    origin.opcode = kUnsetOpcode;
    origin.out = {slot};
    origin.site = routine.code[indices.front()].site;
    UnsetRegister unset;
    for (const u32 index : indices) {
      const Instruction& reader = routine.code[index];
      unset.sites.push_back(reader.site);
      unset.is_only_copied &=
          reader.opcode == "mov" || reader.opcode == "st" || reader.opcode == "selp";
    }
    origin.detail = std::move(unset);
  }
}

}  // namespace sim
