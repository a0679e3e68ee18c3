#include "sim/program/tested_load.hpp"

#include <algorithm>

#include "sim/program/analysis.hpp"
#include "sim/program/comparison.hpp"

namespace sim {
namespace {

/// Instructions in the order in which they run.
using Trace = std::vector<const Instruction*>;

bool defines(const Instruction& instruction, Slot slot) {
  return std::ranges::find(instruction.out, slot) != instruction.out.end();
}

bool reads(const Instruction& instruction, Slot slot) {
  return std::ranges::find(instruction.in, slot) != instruction.in.end();
}

class Finder {
 public:
  Finder(const Routine& routine, const Kernel& kernel)
      : code_(routine.code),
        kernel_(kernel),
        uses_(routine.slot_count),
        definitions_(routine.slot_count) {
    const auto use = [&](Slot slot) {
      if (!is_constant(slot)) ++uses_[slot];
    };
    for (const Instruction& instruction : code_) {
      for (const Slot slot : instruction.out) ++definitions_[slot];
      std::ranges::for_each(instruction.in, use);
      use(instruction.guard);
      use(instruction.memory.base);
      for (const Instruction& part : instruction.parts) use(part.memory.base);
    }
  }

  std::optional<TestedLoad> describe(u32 index) const {
    const Instruction& load = code_[index];
    if (load.opcode != "ld" || !load.type.is_integer() || load.out.size() != 1 ||
        (load.memory.space != Space::Global && load.memory.space != Space::Generic) ||
        uses_[load.out[0]] != 1) {
      return std::nullopt;
    }
    Trace trace;
    for (++index; !code_[index].starts_block && !reads(code_[index], load.out[0]); ++index) {
      if (index + 1 == code_.size()) return std::nullopt;
      trace.push_back(&code_[index]);
    }
    const Instruction& test = code_[index];
    if (test.starts_block || test.opcode != "setp" || !test.source_type.is_integer() ||
        test.variant >> kCombinationShift != 0) {
      return std::nullopt;
    }
    const bool is_left = test.in[0] == load.out[0];
    const auto comparand = recipe_for(test.in[is_left ? 1 : 0], trace);
    if (!comparand) return std::nullopt;
    const u32 mirrored = (test.variant & kEqual) | (test.variant & kLess ? u32{kGreater} : 0) |
                         (test.variant & kGreater ? u32{kLess} : 0);
    return TestedLoad{test.source_type, is_left ? test.variant : mirrored, *comparand,
                      find_claim(load, index, trace)};
  }

 private:
  /// From the registers as they are before `trace`, for the slot as it is after.
  std::optional<Recipe> recipe_for(Slot slot, const Trace& trace) const {
    Recipe recipe{slot, {}};
    for (auto next = trace.rbegin(); next != trace.rend(); ++next) {
      const Instruction& step = **next;
      if (!defines(step, recipe.start)) continue;
      if (step.out.size() != 1 || step.guard != kNoSlot || !step.type.is_integer())
        return std::nullopt;
      const bool narrows = step.opcode == "cvt" && step.source_type.is_integer() &&
                           !step.saturate && step.type.bytes <= step.source_type.bytes;
      if (step.opcode == "ld") {
        recipe.steps.push_back(
            {step.memory.offset, step.type, step.memory.space == Space::Parameter});
        recipe.start = step.memory.base;
      } else if ((step.opcode == "add" || step.opcode == "sub") && !step.type.pair &&
                 is_constant(step.in[1])) {
        const u64 amount = kernel_.constants[step.in[1] & ~kConstantSlot][0];
        recipe.steps.push_back({step.opcode == "add" ? amount : -amount});
        recipe.start = step.in[0];
      } else if (step.in.size() == 1 &&
                 (step.opcode == "mov" || step.opcode == "cvta" || narrows)) {
        recipe.start = step.in[0];
      } else {
        return std::nullopt;
      }
    }
    std::ranges::reverse(recipe.steps);
    return recipe;
  }

  u32 past_jumps(u32 index) const {
    for (int jumps = 0;
         jumps < 4 && code_[index].flow == Flow::Branch && code_[index].guard == kNoSlot; ++jumps) {
      index = code_[index].targets[0];
    }
    return index;
  }

  /// The straight code from `start` on, if it then leads to `join`.
  Trace straight_run(u32 start, u32 join) const {
    Trace run;
    u32 index = past_jumps(start);
    join = past_jumps(join);
    for (; index != join && code_[index].flow == Flow::Next; ++index) run.push_back(&code_[index]);
    return past_jumps(index) == join ? run : Trace{};
  }

  std::optional<Recipe> find_claim(const Instruction& load, u32 index, Trace trace) const {
    const Instruction& test = code_[index];
    for (; code_[index].flow == Flow::Next && !code_[index].starts_block; ++index)
      trace.push_back(&code_[index]);
    const Instruction& branch = code_[index];
    if (branch.flow != Flow::Branch || branch.guard != test.out[0] || test.out.size() != 1 ||
        uses_[branch.guard] != 1) {
      return std::nullopt;
    }
    Trace guarded = straight_run(index + 1, branch.targets[0]);
    if (guarded.empty()) guarded = straight_run(branch.targets[0], index + 1);

    std::optional<Recipe> claim;
    for (const Instruction* next : guarded) {
      const MemoryAccess& access = next->memory;
      if (next->opcode == "st" && access.base == load.memory.base &&
          access.offset == load.memory.offset && access.bytes == load.memory.bytes &&
          next->in.size() == 1 && !claim) {
        claim = recipe_for(next->in[0], trace);
        const auto moves_address = [&](const Instruction* step) {
          return defines(*step, access.base);
        };
        if (!claim || std::ranges::any_of(trace, moves_address)) return std::nullopt;
      } else if (!may_repeat(*next, trace)) {
        return std::nullopt;
      }
      trace.push_back(next);
    }
    return claim;
  }

  /// Setting a flag may be done by any number of threads. Counting or appending may not.
  bool may_repeat(const Instruction& instruction, const Trace& before) const {
    if (instruction.memory.flags & kAtomicUpdate) {
      return (instruction.memory.flags & kIdempotent) && uses_[instruction.out[0]] == 0;
    }
    if (instruction.opcode == "st") {
      return std::ranges::all_of(instruction.in,
                                 [&](Slot value) { return is_fixed(value, before); });
    }
    // After a store, the compiler loads again whatever it cannot prove unchanged.
    if (instruction.opcode == "ld") return true;
    if (instruction.out.empty()) return false;
    return std::ranges::all_of(instruction.out,
                               [&](Slot slot) { return definitions_[slot] == 1; }) ||
           (instruction.opcode == "mov" && is_fixed(instruction.in[0], before));
  }

  /// Whether a value is a constant or a kernel's argument, and so the same in every thread.
  bool is_fixed(Slot slot, const Trace& before) const {
    const auto recipe = recipe_for(slot, before);
    if (!recipe || std::ranges::any_of(recipe->steps, [](const Recipe::Step& step) {
          return step.loaded.bytes != 0 && !step.from_parameters;
        })) {
      return false;
    }
    if (is_constant(recipe->start)) return true;
    const auto source = std::ranges::find_if(
        code_, [&](const Instruction& any) { return defines(any, recipe->start); });
    return definitions_[recipe->start] == 1 &&
           ((source->opcode == "mov" && source->in.size() == 1 && is_constant(source->in[0])) ||
            (source->opcode == "ld" && source->memory.space == Space::Parameter));
  }

  const std::vector<Instruction>& code_;
  const Kernel& kernel_;
  std::vector<u32> uses_, definitions_;
};

}  // namespace

void mark_tested_loads(Routine& routine, const Kernel& kernel) {
  const Finder finder(routine, kernel);
  for (u32 index = 0; index < routine.code.size(); ++index) {
    if (auto tested = finder.describe(index)) {
      routine.code[index].detail = std::move(*tested);
      routine.code[index].memory.is_only_tested = routine.has_tested_loads = true;
    }
  }
}

}  // namespace sim
