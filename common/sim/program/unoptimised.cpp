// The passes over a routine know their patterns as the optimiser writes them. Code that was
// compiled with -G copies each value several times, and computes an address again wherever the
// source does. So the passes are shown a tidied copy, and what they conclude is carried over.
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "sim/program/analysis.hpp"

namespace sim {
namespace {

class Tidier {
 public:
  Tidier(Routine& routine, const Kernel& kernel)
      : code_(routine.code),
        kernel_(kernel),
        definitions_(routine.slot_count),
        same_as_(routine.slot_count) {
    std::iota(same_as_.begin(), same_as_.end(), 0);
    for (const Instruction& instruction : code_) {
      for (const Slot slot : instruction.out) ++definitions_[slot];
    }
  }

  void run() {
    std::vector<u32> ways_in(code_.size() + 1);
    for (u32 index = 0; index < code_.size(); ++index) {
      for (const u32 target : code_[index].targets) ++ways_in[target];
      ways_in[index + 1] += goes_on(code_[index]) ? 1 : 0;
    }
    // What is known holds on for as long as there is only one way to get somewhere.
    std::map<u32, Known> at_targets;
    Known known;
    for (u32 index = 0; index < code_.size(); ++index) {
      if (const auto carried = at_targets.extract(index)) known = std::move(carried.mapped());
      if (ways_in[index] != 1) known.clear();
      tidy(code_[index], known);
      for (const u32 target : code_[index].targets) {
        if (ways_in[target] == 1 && target > index) at_targets[target] = known;
      }
      if (!goes_on(code_[index])) known.clear();
    }
    drop_unused();
  }

 private:
  using Computation =
      std::tuple<bool, std::string_view, std::uintptr_t, Type, Type, u32, u64, std::vector<Slot>>;
  using Known = std::map<Computation, Slot>;
  static constexpr std::size_t kMostKnown = 256;

  static bool goes_on(const Instruction& instruction) {
    return instruction.flow == Flow::Next || instruction.flow == Flow::Waits ||
           instruction.guard != kNoSlot;
  }

  bool is_fixed(Slot slot) const { return is_constant(slot) || definitions_[slot] <= 1; }

  bool only_computes(const Instruction& instruction) const {
    constexpr std::array<std::string_view, 16> kOpcodes{
        "mov", "cvt", "cvta", "add", "sub", "mul", "mad", "div",
        "rem", "shl", "shr",  "and", "or",  "xor", "not", "special"};
    return std::ranges::count(kOpcodes, instruction.opcode) > 0 && has_one_result(instruction);
  }

  bool has_one_result(const Instruction& instruction) const {
    return instruction.guard == kNoSlot && instruction.out.size() == 1 &&
           is_fixed(instruction.out[0]);
  }

  void tidy(Instruction& instruction, Known& known) {
    for (Slot& slot : instruction.in) slot = is_constant(slot) ? slot : same_as_[slot];
    Slot& base = instruction.memory.base;
    if (!is_constant(base)) base = same_as_[base];
    if (const auto sum = sums_.find(base); sum != sums_.end()) {
      base = sum->second.root;
      instruction.memory.offset += sum->second.offset;
    }
    if (const auto negation = negations_.find(instruction.guard); negation != negations_.end()) {
      instruction.guard = negation->second;
      instruction.guard_negated = !instruction.guard_negated;
    }
    const bool loads = instruction.opcode == "ld" && !(instruction.memory.flags & kStrong);
    if ((instruction.memory.flags & (kWrites | kStrong)) || instruction.flow == Flow::Waits)
      std::erase_if(known, [](const auto& entry) { return std::get<0>(entry.first); });

    const std::vector<Slot> inputs = loads ? std::vector{base} : instruction.in;
    if (!(loads ? has_one_result(instruction) : only_computes(instruction)) ||
        !std::ranges::all_of(inputs, [&](Slot slot) { return is_fixed(slot); })) {
      return;
    }
    const Slot result = instruction.out[0];
    if (instruction.opcode == "add" && is_constant(inputs[1]))
      sums_[result] = {inputs[0], kernel_.constants[inputs[1] & ~kConstantSlot][0]};
    if (instruction.opcode == "mov" && inputs.size() == 1) {
      same_as_[result] = inputs[0];
    } else if (instruction.opcode == "not" && instruction.type.is_predicate()) {
      if (!is_constant(inputs[0])) negations_[result] = inputs[0];
    } else {
      if (known.size() == kMostKnown) known.clear();
      const Computation computation{loads,
                                    instruction.opcode,
                                    reinterpret_cast<std::uintptr_t>(instruction.run),
                                    instruction.type,
                                    instruction.source_type,
                                    instruction.variant,
                                    instruction.memory.offset,
                                    inputs};
      same_as_[result] = known.try_emplace(computation, result).first->second;
    }
  }

  /// They stay in their places, but no longer count as uses of their inputs.
  void drop_unused() {
    std::vector<u32> uses(definitions_.size());
    const auto count = [&](const Instruction& instruction, int change) {
      const auto note = [&](Slot slot) {
        if (!is_constant(slot)) uses[slot] += change;
      };
      std::ranges::for_each(instruction.in, note);
      note(instruction.guard);
      note(instruction.memory.base);
      for (const Instruction& part : instruction.parts) note(part.memory.base);
    };
    for (const Instruction& instruction : code_) count(instruction, 1);
    for (auto each = code_.rbegin(); each != code_.rend(); ++each) {
      if (!only_computes(*each) || uses[each->out[0]] > 0) continue;
      count(*each, -1);
      each->opcode = "unused";
      each->in.clear();
    }
  }

  std::vector<Instruction>& code_;
  const Kernel& kernel_;
  std::vector<u32> definitions_;
  std::vector<Slot> same_as_;
  std::map<Slot, Slot> negations_;
  std::map<Slot, RelativeAddress> sums_;
};

void mark_accesses_to_frame(Routine& routine) {
  std::vector<bool> points_there(routine.slot_count);
  points_there[kFrameBaseSlot] = true;
  const auto is_pointer = [&](Slot slot) { return !is_constant(slot) && points_there[slot]; };
  for (Instruction& instruction : routine.code) {
    instruction.memory.is_in_frame = is_pointer(instruction.memory.base);
    const std::string_view opcode = instruction.opcode;
    if ((opcode == "mov" || opcode == "cvta" || opcode == "add") && instruction.out.size() == 1)
      points_there[instruction.out[0]] = std::ranges::any_of(instruction.in, is_pointer);
  }
}

}  // namespace

void analyse_unoptimised(Routine& routine, Kernel& kernel) {
  mark_accesses_to_frame(routine);
  Routine tidied = routine;
  Tidier(tidied, kernel).run();
  classify_communication(tidied, kernel);
  mark_struct_copies(tidied);
  mark_tested_loads(tidied, kernel);
  routine.has_tested_loads = tidied.has_tested_loads;
  for (std::size_t index = 0; index < routine.code.size(); ++index) {
    Instruction& real = routine.code[index];
    const Instruction& seen = tidied.code[index];
    const MemoryAccess own = std::exchange(real.memory, seen.memory);
    real.memory.base = own.base;
    real.memory.offset = own.offset;
    real.lets_others_run = seen.lets_others_run;
    real.detail = seen.detail;
  }
}

}  // namespace sim
