// What can be told about addresses without running the code.
#include <algorithm>
#include <map>
#include <tuple>

#include "sim/program/analysis.hpp"

namespace sim {
namespace {

constexpr u32 kWidest = 16;
constexpr std::size_t kMostFields = 64;

/// A value known to equal `remainder` modulo `modulus`, a power of two up to kWidest.
struct Residue {
  u32 modulus = 0;  ///< Zero until the first definition has been seen.
  u32 remainder = 0;

  static Residue of(u64 value, u32 modulus = kWidest) {
    return {modulus, static_cast<u32>(value % modulus)};
  }
  u32 alignment() const { return remainder == 0 ? modulus : 1U << std::countr_zero(remainder); }
  bool operator==(const Residue&) const = default;
};

Residue plus(Residue a, Residue b) {
  return Residue::of(a.remainder + b.remainder, std::min(a.modulus, b.modulus));
}

Residue times(Residue a, Residue b) {
  return Residue::of(a.remainder * b.remainder,
                     std::min({kWidest, a.modulus * b.alignment(), b.modulus * a.alignment()}));
}

Residue either(Residue a, Residue b) {
  if (a.modulus == 0) return b;
  u32 modulus = std::min(a.modulus, b.modulus);
  while (a.remainder % modulus != b.remainder % modulus) modulus /= 2;
  return Residue::of(a.remainder, modulus);
}

class Addresses {
 public:
  Addresses(const Routine& routine, const Kernel& kernel)
      : routine_(routine), kernel_(kernel), definitions_(routine.slot_count) {
    for (const Instruction& instruction : routine.code) {
      for (const Slot slot : instruction.out) definitions_[slot].push_back(&instruction);
    }
  }

  RelativeAddress relative(const MemoryAccess& access) const {
    RelativeAddress result{access.base, access.offset};
    for (int step = 0; step < 8 && !is_constant(result.root); ++step) {
      if (definitions_[result.root].size() != 1) return result;
      const Instruction& source = *definitions_[result.root][0];
      const bool copies = (source.opcode == "mov" || source.opcode == "cvta") &&
                          source.in.size() == 1 && source.out.size() == 1;
      const bool adds =
          source.opcode == "add" && source.in.size() == 2 && is_constant(source.in[1]);
      if (!copies && !adds) return result;
      if (!is_constant(source.in[0]) && definitions_[source.in[0]].size() != 1) return result;
      result = {source.in[0], result.offset + (adds ? value_of(source.in[1]) : 0)};
    }
    if (is_constant(result.root)) return {kNoSlot, result.offset + value_of(result.root)};
    return result;
  }

  void find_residues() {
    residues_.assign(routine_.slot_count, {});
    for (bool changed = true; changed;) {
      changed = false;
      for (const Instruction& instruction : routine_.code) {
        if (std::ranges::any_of(instruction.in, [&](Slot in) { return awaits_definition(in); })) {
          continue;
        }
        for (const Slot slot : instruction.out) {
          const Residue merged = either(residues_[slot], result_of(instruction));
          changed |= merged != residues_[slot];
          residues_[slot] = merged;
        }
      }
    }
  }

  Residue residue(Slot slot) const {
    if (slot == kNoSlot) return Residue::of(0);
    if (is_constant(slot)) return Residue::of(value_of(slot));
    return residues_[slot].modulus == 0 ? Residue{1, 0} : residues_[slot];
  }

 private:
  u64 value_of(Slot constant) const { return kernel_.constants[constant & ~kConstantSlot][0]; }

  bool awaits_definition(Slot slot) const {
    return !is_constant(slot) && residues_[slot].modulus == 0 && !definitions_[slot].empty();
  }

  Residue result_of(const Instruction& instruction) const {
    constexpr Residue kUnknown{1, 0};
    if (!instruction.type.is_integer() || instruction.out.size() != 1) return kUnknown;
    const std::string_view opcode = instruction.opcode;
    const std::size_t count = instruction.in.size();
    const auto in = [&](int index) { return residue(instruction.in[index]); };
    const bool keeps_low_bits = instruction.variant == 0;

    if (count == 1 && (opcode == "mov" || opcode == "cvta")) return in(0);
    if (count == 1 && opcode == "cvt" && instruction.source_type.is_integer()) return in(0);
    if (count < 2) return kUnknown;
    if (opcode == "add") return plus(in(0), in(1));
    if (opcode == "sub") return plus(in(0), times(in(1), Residue::of(kWidest - 1)));
    if (opcode == "mul" && keeps_low_bits) return times(in(0), in(1));
    if (opcode == "mad" && keeps_low_bits) return plus(times(in(0), in(1)), in(2));
    if (opcode == "selp") return either(in(0), in(1));
    if (opcode == "and") return {std::max(in(0).alignment(), in(1).alignment()), 0};
    if (opcode == "or" || opcode == "xor") {
      const u32 bits =
          opcode == "or" ? in(0).remainder | in(1).remainder : in(0).remainder ^ in(1).remainder;
      return Residue::of(bits, std::min(in(0).modulus, in(1).modulus));
    }
    if (opcode == "shl" && is_constant(instruction.in[1])) {
      return times(in(0), Residue::of(u64{1} << std::min<u64>(value_of(instruction.in[1]), 8)));
    }
    return kUnknown;
  }

  const Routine& routine_;
  const Kernel& kernel_;
  std::vector<std::vector<const Instruction*>> definitions_;
  std::vector<Residue> residues_;
};

/// Accesses that fall into one aligned stretch, and may become one instruction.
struct Group {
  std::vector<MemoryAccess*> members;
  u32 covered = 0;  ///< A bit for each byte.
};

class Merger {
 public:
  Merger(const Addresses& addresses, u32 width) : addresses_(addresses), width_(width) {}

  void visit(Instruction& instruction) {
    MemoryAccess& access = instruction.memory;
    const bool writes = (access.flags & kWrites) != 0;
    const bool may_be_shared =
        access.bytes != 0 && (access.space == Space::Shared || access.space == Space::Generic);
    // Accesses cannot move past control flow, nor past one that might conflict with them.
    if (instruction.starts_block || (may_be_shared && writes != writing_)) flush();
    if (may_be_shared) writing_ = writes;

    const bool is_plain = instruction.opcode == "ld" || instruction.opcode == "st";
    if (is_plain && access.space == Space::Shared && access.bytes >= 4 && access.bytes < width_ &&
        access.counted_bytes == access.bytes && (access.flags & kStrong) == 0 &&
        instruction.guard == kNoSlot) {
      add(access);
    }
    for (const Slot slot : instruction.out) ++generation_[slot];
  }

  void flush() {
    for (auto& [key, group] : groups_) {
      // A load may fetch one word that nobody asked for. A store cannot.
      const u32 needed = writing_ || width_ < kWidest ? width_ : width_ - 4;
      if (static_cast<u32>(std::popcount(group.covered)) < needed) continue;
      for (MemoryAccess* member : group.members) member->counted_bytes = 0;
      group.members.front()->counted_bytes = static_cast<u8>(width_);
    }
    groups_.clear();
  }

 private:
  void add(MemoryAccess& access) {
    const auto [root, offset] = addresses_.relative(access);
    const Residue residue = addresses_.residue(root);
    if (residue.modulus < width_) return;
    const auto position = static_cast<u32>(offset + residue.remainder);
    Group& group = groups_[{root, generation_[root], position / width_}];
    group.members.push_back(&access);
    group.covered |= static_cast<u32>(low_bits(access.bytes)) << position % width_;
  }

  const Addresses& addresses_;
  u32 width_;
  bool writing_ = false;
  std::map<Slot, u32> generation_;
  std::map<std::tuple<Slot, u32, u32>, Group> groups_;
};

}  // namespace

void merge_shared_accesses(Routine& routine, const Kernel& kernel) {
  // Global accesses stay as they are: ptxas cannot know how a pointer argument is aligned.
  Addresses addresses(routine, kernel);
  addresses.find_residues();
  for (const u32 width : {kWidest, kWidest / 2}) {
    Merger merger(addresses, width);
    for (Instruction& instruction : routine.code) merger.visit(instruction);
    merger.flush();
  }
}

std::vector<RelativeAddress> relative_addresses(const Routine& routine, const Kernel& kernel) {
  const Addresses addresses(routine, kernel);
  std::vector<RelativeAddress> all(routine.code.size());
  for (std::size_t index = 0; index < all.size(); ++index) {
    const MemoryAccess& access = routine.code[index].memory;
    if (access.base != kNoSlot) all[index] = addresses.relative(access);
  }
  return all;
}

void mark_struct_copies(Routine& routine) {
  std::vector<bool> loaded(routine.slot_count);
  std::vector<Instruction*> stores;  // Those of the current line.
  for (Instruction& instruction : routine.code) {
    for (const Slot slot : instruction.out) loaded[slot] = instruction.opcode == "ld";
    if (instruction.opcode != "st") continue;
    if (instruction.starts_block || stores.size() == kMostFields ||
        (!stores.empty() && stores.back()->site != instruction.site)) {
      stores.clear();
    }
    for (Instruction* other : stores) {
      const MemoryAccess &a = instruction.memory, &b = other->memory;
      if (a.base != b.base || (a.offset + a.bytes != b.offset && b.offset + b.bytes != a.offset)) {
        continue;
      }
      for (Instruction* store : {&instruction, other}) {
        const Slot value = store->in[0];
        store->memory.may_copy_padding |=
            store->type.is_integer() && !is_constant(value) && loaded[value];
      }
    }
    stores.push_back(&instruction);
  }
}

}  // namespace sim
