#include "sim/program/steering.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "ptx/syntax.hpp"
#include "sim/program/analysis.hpp"

namespace sim {
namespace {

bool may_be_in(Space space, const Instruction& access) {
  // A grid-wide barrier uses a generic address, but never what the user has stored in a block.
  if (access.in_library && (access.memory.acquires || access.memory.releases))
    return space == Space::Global;
  return access.memory.bytes != 0 &&
         (access.memory.space == space || access.memory.space == Space::Generic);
}

/// The instructions of a routine from the target of a backward branch to that branch.
struct Loop {
  bool holds(u32 index) const { return first <= index && index <= last; }

  u32 first, last;
};

std::vector<Loop> loops_of(const Routine& routine) {
  std::vector<Loop> loops;
  for (u32 index = 0; index < routine.code.size(); ++index) {
    for (const u32 target : routine.code[index].targets) {
      if (target <= index && can_reach(routine, routine.code[target], routine.code[index]))
        loops.push_back({target, index});
    }
  }
  return loops;
}

bool decides_rounds(const Routine& routine, u32 index, Loop loop) {
  const Instruction& branch = routine.code[index];
  if (!loop.holds(index) || (branch.flow != Flow::Branch && branch.flow != Flow::Leaves))
    return false;
  // An unconditional branch back is mostly entered through one that falls into it or not.
  return index == loop.last || branch.targets.empty() || !loop.holds(branch.targets[0]);
}

/// Follows values backwards from where they are used. All of shared memory counts as one value,
/// and so does all of local memory, through which the arguments of calls pass too.
class Slice {
 public:
  explicit Slice(const Kernel& kernel) : kernel_(kernel) {
    for (const Routine& routine : kernel.routines) slots_[&routine].resize(routine.slot_count);
  }

  void mark(const Routine& routine, Slot slot, Steers steers) {
    if (!is_constant(slot)) raise(slots_[&routine][slot], steers);
  }

  /// For a guard that only decides whether these instructions compute their results.
  void mark_choice(const Routine& routine, Slot guard, std::vector<const Instruction*> chosen) {
    mark(routine, guard, Steers::Arithmetic);
    choices_.push_back({&routine, guard, std::move(chosen)});
  }

  void follow() {
    while (std::exchange(has_changed_, false)) {
      for (const auto& [routine, guard, chosen] : choices_) {
        for (const Instruction* each : chosen)
          mark(*routine, guard, std::min(of_results(*routine, *each), Steers::Branch));
      }
      for (const Routine& routine : kernel_.routines) {
        std::for_each(routine.code.rbegin(), routine.code.rend(),
                      [&](const Instruction& each) { pass_through(routine, each); });
      }
    }
  }

  Steers of_results(const Routine& routine, const Instruction& instruction) {
    Steers steers = Steers::Nothing;
    for (const Slot slot : instruction.out) {
      if (slot != kDiscardSlot) steers = std::max(steers, slots_[&routine][slot]);
    }
    const bool copies_to_shared = instruction.opcode == "cp" && !instruction.parts.empty();
    return copies_to_shared ? shared_ : steers;
  }

 private:
  struct Choice {
    const Routine* routine;
    Slot guard;
    std::vector<const Instruction*> chosen;
  };

  void raise(Steers& level, Steers to) {
    has_changed_ |= to > level;
    level = std::max(level, to);
  }

  void pass_through(const Routine& routine, const Instruction& instruction) {
    Steers steers = instruction.out.empty() ? Steers::Nothing : of_results(routine, instruction);
    for (const auto& [space, level] :
         {std::pair(Space::Shared, &shared_), {Space::Local, &local_}}) {
      if (!may_be_in(space, instruction) || instruction.opcode == "mbarrier") continue;
      raise(*level, steers);
      if (instruction.memory.flags & kWrites) steers = std::max(steers, *level);
    }
    for (const Slot input : instruction.in) mark(routine, input, steers);
  }

  const Kernel& kernel_;
  std::unordered_map<const Routine*, std::vector<Steers>> slots_;
  std::vector<Choice> choices_;
  Steers shared_ = Steers::Nothing, local_ = Steers::Nothing;
  bool has_changed_ = false;
};

bool takes_ticket(const Instruction& instruction) {
  return instruction.opcode == "atom" && may_be_in(Space::Global, instruction) &&
         instruction.in.size() == 1 && !(instruction.memory.flags & (kIdempotent | kResultUnused));
}

bool draws_work_in(const Kernel& kernel, const Routine& routine, Loop loop) {
  const auto body = std::span(routine.code).subspan(loop.first, loop.last - loop.first + 1);
  if (std::ranges::none_of(body, takes_ticket)) return false;
  Slice slice(kernel);
  for (u32 index = loop.first; index <= loop.last; ++index) {
    // A way out may also be a jump that the branch before it skips or not.
    const bool skips_exit = index < loop.last && routine.code[index].flow == Flow::Branch &&
                            routine.code[index + 1].guard == kNoSlot &&
                            decides_rounds(routine, index + 1, loop);
    if (skips_exit || decides_rounds(routine, index, loop))
      slice.mark(routine, routine.code[index].guard, Steers::Work);
  }
  slice.follow();
  return std::ranges::any_of(body, [&](const Instruction& each) {
    return takes_ticket(each) && slice.of_results(routine, each) == Steers::Work;
  });
}

/// Its inputs are coordinates, sizes or the target of a jump.
bool is_aimed_by_inputs(const Instruction& instruction) {
  constexpr std::array<std::string_view, 6> kOpcodes{"tex", "suld", "sust", "cp", "brx", "call"};
  return std::ranges::count(kOpcodes, instruction.opcode) > 0;
}

bool starts_work(const Instruction& instruction) {
  if (instruction.opcode != "call" || !instruction.statement) return false;
  return std::ranges::any_of(instruction.statement->operands, [](const ptx::Operand& operand) {
    return operand.name.find("LaunchDevice") != std::string_view::npos ||
           operand.name.find("GraphSetConditional") != std::string_view::npos;
  });
}

}  // namespace

Steering steering_of(const Kernel& kernel) {
  Steering steering;
  Slice slice(kernel);
  for (const Routine& routine : kernel.routines) {
    const std::vector<Loop> loops = loops_of(routine);
    for (u32 index = 0; index < routine.code.size(); ++index) {
      const Instruction& instruction = routine.code[index];
      const bool ends_loop = std::ranges::any_of(
          loops, [&](Loop loop) { return decides_rounds(routine, index, loop); });
      auto chosen = ends_loop || instruction.guard == kNoSlot ? std::nullopt
                                                              : arithmetic_under(routine, index);
      if (chosen) {
        slice.mark_choice(routine, instruction.guard, std::move(*chosen));
      } else {
        slice.mark(routine, instruction.guard, ends_loop ? Steers::Work : Steers::Branch);
      }
      slice.mark(routine, instruction.memory.base, Steers::Work);
      for (const Instruction& part : instruction.parts)
        slice.mark(routine, part.memory.base, Steers::Work);
      for (const Slot input : instruction.in) {
        if (is_aimed_by_inputs(instruction)) slice.mark(routine, input, Steers::Work);
      }
      steering.launches_from_device |= starts_work(instruction);
    }
    for (const Loop loop : loops) steering.draws_work |= draws_work_in(kernel, routine, loop);
  }
  slice.follow();
  for (const Routine& routine : kernel.routines) {
    for (const Instruction& instruction : routine.code) {
      const Steers steers = slice.of_results(routine, instruction);
      const bool is_matrix =
          instruction.opcode.ends_with("mma") || instruction.opcode == "ldmatrix";
      const bool reads_memory = instruction.memory.bytes != 0 || !instruction.parts.empty() ||
                                instruction.opcode == "tex";
      if (steers != Steers::Nothing && reads_memory) steering.results[&instruction] = steers;
      steering.needs_matrix_values |= is_matrix && steers == Steers::Work;
    }
  }
  return steering;
}

bool depends_on_global_loads(const Kernel& kernel, const Routine& routine, Slot slot) {
  Slice slice(kernel);
  slice.mark(routine, slot, Steers::Work);
  slice.follow();
  return std::ranges::any_of(kernel.routines, [&](const Routine& each) {
    return std::ranges::any_of(each.code, [&](const Instruction& load) {
      return load.opcode == "ld" && may_be_in(Space::Global, load) &&
             slice.of_results(each, load) == Steers::Work;
    });
  });
}

}  // namespace sim
