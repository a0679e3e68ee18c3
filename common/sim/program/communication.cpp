// What a routine's strong accesses are for, as far as the use of their values tells.
#include <algorithm>

#include "sim/program/analysis.hpp"
#include "sim/program/updates.hpp"

namespace sim {
namespace {

constexpr std::size_t kProbeDistance = 64;

bool is_atomic(const Instruction& instruction) {
  return instruction.opcode == "atom" || instruction.opcode == "red";
}

Update update_of(const Instruction& atomic) { return static_cast<Update>(atomic.variant); }

/// Where the value that an instruction reads from memory ends up.
struct Uses {
  bool is_only_tested() const { return !decided.empty() && effects.empty(); }

  std::vector<bool> slots;   ///< Those that depend on it.
  std::vector<u32> decided;  ///< Instructions whose guard depends on it.
  std::vector<u32> effects;  ///< Instructions that use it for an address, or put it in memory.
  bool leaves_routine = false;
};

class Classifier {
 public:
  Classifier(Routine& routine, Kernel& kernel)
      : code_(routine.code),
        kernel_(kernel),
        addresses_(relative_addresses(routine, kernel)),
        readers_(routine.slot_count) {
    for (u32 index = 0; index < code_.size(); ++index) {
      const Instruction& instruction = code_[index];
      const auto note = [&](Slot slot) {
        if (!is_constant(slot) && slot != kDiscardSlot) readers_[slot].push_back(index);
      };
      std::ranges::for_each(instruction.in, note);
      note(instruction.guard);
      note(instruction.memory.base);
      for (const Instruction& part : instruction.parts) note(part.memory.base);
      if (instruction.flow == Flow::Branch && instruction.targets[0] <= index) {
        loops_.push_back({instruction.targets[0], index});
      }
    }
  }

  void run() {
    for (Instruction& instruction : code_) {
      const auto is_read = [&](Slot slot) { return !readers_[slot].empty(); };
      if (is_atomic(instruction) && std::ranges::none_of(instruction.out, is_read)) {
        instruction.memory.flags |= kResultUnused;
      }
    }
    for (u32 index = 0; index < code_.size(); ++index) {
      if (is_atomic(code_[index])) mark_loads_before(index);
    }
    for (u32 index = 0; index < code_.size(); ++index) {
      if (is_volatile_load(index) && !reads_a_flag(index)) code_[index].memory.flags |= kDataRead;
      note_communication(index);
    }
  }

 private:
  struct Loop {
    u32 first, last;

    bool holds(u32 index) const { return first <= index && index <= last; }
  };

  Uses uses_of(u32 source) const {
    Uses uses{std::vector<bool>(readers_.size()), {}, {}};
    for (std::vector<Slot> pending = code_[source].out; !pending.empty();) {
      const Slot slot = pending.back();
      pending.pop_back();
      if (uses.slots[slot]) continue;
      uses.slots[slot] = true;
      for (const u32 index : readers_[slot]) {
        const Instruction& reader = code_[index];
        if (reader.guard == slot) {
          uses.decided.push_back(index);
        } else if (reader.memory.bytes != 0 || !reader.parts.empty()) {
          uses.effects.push_back(index);
          uses.leaves_routine |= reader.memory.is_argument;
        } else {
          pending.insert(pending.end(), reader.out.begin(), reader.out.end());
        }
      }
    }
    return uses;
  }

  /// Whether a loop reads this again until the value suits it.
  bool is_awaited(u32 source) const {
    const Uses uses = uses_of(source);
    return std::ranges::any_of(loops_, [&](const Loop& loop) {
      return loop.holds(source) && std::ranges::any_of(uses.decided, [&](u32 index) {
               const Instruction& branch = code_[index];
               if (!loop.holds(index) || branch.flow == Flow::Next) return false;
               return branch.flow != Flow::Branch || branch.targets[0] <= source ||
                      !loop.holds(branch.targets[0]);
             });
    });
  }

  bool is_volatile_load(u32 index) const {
    return code_[index].opcode == "ld" && (code_[index].memory.flags & kVolatile) &&
           !code_[index].memory.prepares_atomic;
  }

  /// A flag is tested or waited for, and may be read while it changes. Anything else is data.
  bool reads_a_flag(u32 load) const {
    const Uses uses = uses_of(load);
    if (uses.effects.empty() || uses.leaves_routine || is_awaited(load)) return true;
    // The first look of `while (flag == 0) flag = *p` stands before the loop.
    for (u32 other = 0; other < code_.size() && !uses.decided.empty(); ++other) {
      if (other != load && is_volatile_load(other) && addresses_[other] == addresses_[load] &&
          is_awaited(other)) {
        return true;
      }
    }
    return false;
  }

  void mark_loads_before(u32 atomic) {
    for (u32 back = 1; back <= std::min<std::size_t>(atomic, kProbeDistance); ++back) {
      const u32 index = atomic - back;
      Instruction& load = code_[index];
      if (load.opcode == "bar" || load.opcode == "barrier") break;
      if (load.opcode != "ld" || addresses_[index] != addresses_[atomic]) continue;
      const Uses uses = uses_of(index);
      const bool is_checked = load.in_library || is_checked_by(uses, atomic);
      if (!is_checked && !is_filter(uses, atomic)) continue;
      if (!is_checked && !(load.memory.flags & kStrong)) load.memory.flags |= kFilterRead;
      load.memory.flags |= kStrong;
      load.memory.prepares_atomic = true;
    }
  }

  /// Whether the atomic's own result has the last word, so that a stale value only costs a try.
  bool is_checked_by(const Uses& of_load, u32 index) const {
    const Instruction& atomic = code_[index];
    if (uses_of(index).decided.empty()) return false;
    const Slot expected = atomic.in[0];
    return of_load.is_only_tested() || (update_of(atomic) == Update::SwapIfEqual &&
                                        !is_constant(expected) && of_load.slots[expected]);
  }

  /// `if (x > *highest) atomicMax(highest, x)`: a stale value only lets through an atomic that
  /// changes nothing. That holds as long as nothing is counted under the same test.
  bool is_filter(const Uses& of_load, u32 index) const {
    const Update update = update_of(code_[index]);
    if (!is_idempotent(update) || update == Update::Exchange || of_load.decided.empty()) {
      return false;
    }
    const auto counts = [](const Instruction& other) {
      return is_atomic(other) && !(other.memory.flags & kIdempotent);
    };
    const auto guards_counting = [&](u32 guard) {
      const Instruction& branch = code_[guard];
      if (branch.flow != Flow::Branch) return counts(branch);
      return branch.targets[0] > guard &&
             std::any_of(&code_[guard], &code_[branch.targets[0]], counts);
    };
    return std::ranges::all_of(of_load.effects, [&](u32 effect) { return effect == index; }) &&
           std::ranges::none_of(of_load.decided, guards_counting);
  }

  void note_communication(u32 index) {
    Instruction& instruction = code_[index];
    const MemoryAccess& access = instruction.memory;
    const auto raise = [&](Communication level) {
      kernel_.communication = std::max(kernel_.communication, level);
      kernel_.communicates_itself |= !instruction.in_library;
    };
    kernel_.calls_runtime |= instruction.opcode == "call" && !instruction.callee;
    if (instruction.is_memory_fence) return raise(Communication::Handshakes);
    const bool is_plain = instruction.opcode == "ld" || instruction.opcode == "st";
    if (!(access.flags & kStrong) || (!is_plain && !is_atomic(instruction))) return;
    // Additions and their like have the same result in any order.
    const bool commutes = (access.flags & kResultUnused) &&
                          update_of(instruction) != Update::Exchange &&
                          update_of(instruction) != Update::SwapIfEqual;
    if (commutes && !access.releases) return;

    instruction.lets_others_run = true;
    const bool waits = instruction.opcode != "st" && is_awaited(index);
    kernel_.waits_in_library |= instruction.in_library && instruction.opcode == "ld";
    raise(waits || access.acquires || access.releases ? Communication::Handshakes
                                                      : Communication::Atomics);
  }

  std::vector<Instruction>& code_;
  Kernel& kernel_;
  const std::vector<RelativeAddress> addresses_;
  std::vector<std::vector<u32>> readers_;  ///< By slot.
  std::vector<Loop> loops_;
};

}  // namespace

void classify_communication(Routine& routine, Kernel& kernel) {
  const auto matters = [](const Instruction& instruction) {
    return (instruction.memory.flags & kStrong) || instruction.is_memory_fence ||
           instruction.opcode == "call";
  };
  if (std::ranges::any_of(routine.code, matters)) Classifier(routine, kernel).run();
}

}  // namespace sim
