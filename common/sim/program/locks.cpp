#include <algorithm>

#include "sim/program/analysis.hpp"
#include "sim/program/updates.hpp"

namespace sim {
namespace {

/// The value of an operand, if it is a constant or a register that only ever holds one.
std::optional<u64> constant_in(Slot slot, const Routine& routine, const Kernel& kernel) {
  if (is_constant(slot)) return kernel.constants[slot & ~kConstantSlot][0];
  const auto writes = [&](const Instruction& each) {
    return std::ranges::count(each.out, slot) > 0;
  };
  if (std::ranges::count_if(routine.code, writes) != 1) return std::nullopt;
  const Instruction& move = *std::ranges::find_if(routine.code, writes);
  if (move.opcode != "mov" || move.in.size() != 1 || !is_constant(move.in[0])) return std::nullopt;
  return constant_in(move.in[0], routine, kernel);
}

/// What a routine does with one word, in the order of its code.
struct WordUse {
  RelativeAddress address;
  const Instruction *test = nullptr, *set = nullptr;
  bool is_cleared = false;
  bool is_swapped = false;  ///< By an atomic whose result is used, which tests and sets at once.
};

}  // namespace

std::optional<std::pair<SiteId, SiteId>> find_split_lock(const Kernel& kernel) {
  for (const Routine& routine : kernel.routines) {
    const std::vector<RelativeAddress> addresses = relative_addresses(routine, kernel);
    std::vector<WordUse> words;
    for (std::size_t index = 0; index < addresses.size(); ++index) {
      const Instruction& instruction = routine.code[index];
      if (instruction.memory.bytes == 0 || instruction.in_library) continue;
      auto word = std::ranges::find(words, addresses[index], &WordUse::address);
      if (word == words.end()) word = words.insert(word, {addresses[index]});

      const u32 flags = instruction.memory.flags;
      const auto update = static_cast<Update>(instruction.variant);
      const bool swaps =
          (flags & kAtomicUpdate) && (update == Update::Exchange || update == Update::SwapIfEqual);
      if (instruction.opcode != "st" && !(swaps && (flags & kResultUnused))) {
        word->is_swapped |= swaps;
        if (!word->test && !(flags & kResultUnused)) word->test = &instruction;
      } else if (const auto value = constant_in(instruction.in.back(), routine, kernel)) {
        if (*value != 0 && word->test && !word->set) word->set = &instruction;
        word->is_cleared |= *value == 0 && word->set;
      }
    }
    for (const WordUse& word : words) {
      if (word.is_cleared && !word.is_swapped) return {{word.test->site, word.set->site}};
    }
  }
  return std::nullopt;
}

}  // namespace sim
