#include "sim/timing/costs.hpp"

#include <cstdio>
#include <string>

#include "ptx/syntax.hpp"

namespace sim {
namespace {

constexpr u32 kLongestPredicated = 7;  // ptxas turns a branch over so few into predicates.
constexpr float kBranchLatency = 12;

bool is_one_of(const Instruction& instruction, std::initializer_list<std::string_view> opcodes) {
  return std::ranges::count(opcodes, instruction.opcode) > 0;
}

bool is_logic(const Instruction& instruction) {
  return is_one_of(instruction, {"and", "or", "xor", "not"});
}

bool is_plain_sum(const Instruction& instruction) {
  return is_one_of(instruction, {"add", "sub"}) && instruction.type.is_integer() &&
         instruction.out.size() == 1;
}

class Pricer {
 public:
  Pricer(const Kernel& kernel, const GpuRates& gpu) : kernel_(kernel), gpu_(gpu) {}

  Cost of(const Instruction& instruction, u32 index) const {
    if (instruction.reads_uniform || instruction.memory.is_argument) return kFree;
    if (instruction.flow == Flow::Branch) {
      const bool is_short = instruction.targets[0] - index - 1 <= kLongestPredicated;
      if (is_short) return {.slots = 0.5};
    }
    if (is_one_of(instruction, {"bra", "brx", "call", "ret", "exit"}))
      return {.latency = kBranchLatency, .role = Role::Branch};
    if (is_one_of(instruction, {"bar", "barrier"})) return {.role = Role::Branch};
    if (instruction.opcode == "nanosleep") return {.role = Role::Sleep};
    if (instruction.is_memory_fence) return of_fence(instruction);
    if (is_one_of(instruction, {"wmma", "mma", "wgmma"}) && instruction.memory.bytes == 0)
      return of_matrices(instruction);
    if (instruction.opcode == "cp") return of_copy(instruction);
    if (instruction.memory.bytes != 0) return of_access(instruction);
    if (is_one_of(instruction, {"tex", "tld4", "suld", "sust"}))
      return on(Unit::Texture, gpu_.texture_lanes, 1, 2);
    if (is_one_of(instruction, {"shfl", "match", "redux", "movmatrix"})) {
      return {.unit = Unit::Shared,
              .unit_cycles = static_cast<float>(1 / gpu_.wavefronts),
              .latency = static_cast<float>(gpu_.shared_latency)};
    }
    if (instruction.opcode == "special") return special(0.25, 1);
    if (is_one_of(instruction, {"mov", "cvta"})) {
      const bool packs_halves = instruction.in.size() > 1 && instruction.type.bytes <= 4;
      return packs_halves ? integer(1) : kFree;
    }
    if (instruction.opcode == "cvt") return of_conversion(instruction);
    const bool is_float = instruction.type.is_real() || instruction.type.is_half();
    return is_float ? of_floats(instruction) : of_integers(instruction);
  }

  /// Whether one machine instruction does the work of both.
  bool fuses(const Instruction& first, const Instruction& second) const {
    if (first.type.is_predicate() || !first.type.is_integer()) return false;
    if (is_logic(second)) return is_logic(first);
    if (is_one_of(second, {"min", "max"})) return is_plain_sum(first) && kernel_.architecture == 90;
    if (is_plain_sum(second)) {
      return is_plain_sum(first) || first.opcode == "shl" ||
             (first.opcode == "mul" && !has_modifier(first, "hi"));
    }
    return false;
  }

  static constexpr Cost kFree{.slots = 0};

 private:
  /// So many instructions on a unit of so many lanes, among `slots` in all.
  Cost on(Unit unit, double lanes, double count, double slots) const {
    return {.slots = static_cast<float>(slots),
            .unit = unit,
            .unit_cycles = static_cast<float>(count * kWarpSize / lanes),
            .latency = static_cast<float>(std::ceil(slots * 0.75) * gpu_.arithmetic_latency)};
  }
  Cost integer(double count) const { return on(Unit::Integer, gpu_.integer_lanes, count, count); }
  Cost multiply(double count, double slots) const {
    return on(Unit::Multiply, gpu_.multiply_lanes, count, slots);
  }
  Cost special(double count, double slots) const {
    Cost cost = on(Unit::Special, gpu_.special_lanes, count, slots);
    cost.latency += static_cast<float>(4 * gpu_.arithmetic_latency);
    return cost;
  }

  Cost of_fence(const Instruction& fence) const {
    const bool is_local = fence.memory.scope == Scope::Block;
    return {.latency = static_cast<float>(is_local ? gpu_.shared_latency : 2 * gpu_.l2_latency),
            .role = Role::Fence};
  }

  Cost of_access(const Instruction& access) const {
    const MemoryAccess& memory = access.memory;
    const bool is_operand = (memory.space == Space::Constant || memory.space == Space::Parameter) &&
                            is_constant(memory.base);
    const bool is_in_registers = memory.space == Space::Local && kernel_.resources.stack_bytes == 0;
    const bool is_merged = memory.counted_bytes == 0 && is_one_of(access, {"ld", "st"});
    return is_operand || is_in_registers || is_merged ? kFree : Cost{};
  }

  static Cost of_copy(const Instruction& copy) {
    if (has_modifier(copy, "commit_group")) return {.role = Role::CommitCopies};
    const bool waits = has_modifier(copy, "wait_group") || has_modifier(copy, "wait_all");
    return {.role = waits ? Role::AwaitCopies : Role::Plain};
  }

  Cost of_matrices(const Instruction& product) const {
    if (has_modifier(product, "commit_group")) return {.role = Role::CommitProducts};
    if (has_modifier(product, "wait_group")) return {.role = Role::AwaitProducts};
    std::array<unsigned, 3> shape{};
    for (const std::string_view modifier : product.statement->modifiers) {
      if (shape[2] != 0) break;
      // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the decoder accepted it.
      std::sscanf(std::string(modifier).c_str(), "m%un%uk%u", &shape[0], &shape[1], &shape[2]);
    }
    double multiply_adds = 1.0 * shape[0] * shape[1] * shape[2];
    if (multiply_adds == 0) return {};
    if (has_modifier(product, "tf32")) multiply_adds *= 2;
    if (has_modifier(product, "s32")) multiply_adds /= 2;
    if (has_modifier(product, "f64"))
      return on(Unit::Double, gpu_.double_lanes, multiply_adds / kWarpSize, 1);
    if (product.opcode != "wgmma") {
      const auto cycles = static_cast<float>(multiply_adds / gpu_.tensor_multiply_adds);
      // A warp has only its scheduler's quarter of the tensor cores.
      return {.slots = static_cast<float>(std::ceil(multiply_adds / (16 * 8 * 16))),
              .unit = Unit::Tensor,
              .unit_cycles = cycles,
              .latency = static_cast<float>(kIssuedPerCycle * (cycles + gpu_.arithmetic_latency))};
    }
    // Each of four warps has its share. A row of either factor is a quarter of a wavefront.
    const bool has_a_in_registers = product.in.size() > 3;
    const double rows = shape[1] + (has_a_in_registers ? 0 : shape[0]);
    return {.unit = Unit::Tensor,
            .unit_cycles = static_cast<float>(multiply_adds / 4 / gpu_.warpgroup_multiply_adds),
            .shared_cycles = static_cast<float>(rows / 4 / 4 / gpu_.wavefronts),
            .role = Role::StartProduct};
  }

  Cost of_conversion(const Instruction& conversion) const {
    const Type to = conversion.type, from = conversion.source_type;
    if (to.is_integer() && from.is_integer()) {
      const bool only_pairs_registers =
          from.bytes >= 4 && to.bytes >= 4 && (!from.is_signed() || to.bytes <= from.bytes);
      return only_pairs_registers ? kFree : integer(to.bytes > from.bytes ? 0.5 : 0.25);
    }
    const bool is_between_floats = !to.is_integer() && !from.is_integer() && to != from;
    return is_between_floats && to != kF64 && from != kF64 ? integer(1) : special(1, 1);
  }

  Cost of_floats(const Instruction& instruction) const {
    if (is_one_of(instruction, {"neg", "abs"})) return kFree;
    const bool needs_iteration = is_one_of(instruction, {"div", "rcp", "sqrt"}) &&
                                 !has_modifier(instruction, "approx") &&
                                 !has_modifier(instruction, "full");
    if (instruction.type == kF64 && instruction.opcode != "selp") {
      Cost cost =
          on(Unit::Double, gpu_.double_lanes, needs_iteration ? 8 : 1, needs_iteration ? 16 : 1);
      cost.latency *= 2;
      return cost;
    }
    if (needs_iteration) return special(1, 10);
    if (is_one_of(instruction, {"sin", "cos", "tanh"})) return special(1, 2);
    // Subnormal numbers need scaling before and after.
    if (is_one_of(instruction, {"div", "rcp", "sqrt", "rsqrt", "lg2", "ex2"}))
      return special(1, (instruction.opcode == "div") + (instruction.flush_subnormals ? 1 : 4));
    if (!is_one_of(instruction, {"add", "sub", "mul", "fma", "mad"})) return integer(1);
    return on(Unit::Float, gpu_.float_lanes, 1, 1);
  }

  /// A 64-bit value is a pair of registers, so taking either half needs no instruction.
  bool picks_a_register(const Instruction& instruction) const {
    if (instruction.in.size() != 2 || !is_constant(instruction.in[1])) return false;
    const u64 operand = kernel_.constants[instruction.in[1] & ~kConstantSlot][0];
    if (instruction.opcode == "and") return operand == low_bits(32);
    return is_one_of(instruction, {"shl", "shr"}) && operand == 32 && !instruction.type.is_signed();
  }

  Cost of_integers(const Instruction& instruction) const {
    if (instruction.type.is_predicate()) return integer(0.25);
    const int words = instruction.type.bytes == 8 ? 2 : 1;
    if (words == 2 && picks_a_register(instruction)) return kFree;
    if (is_one_of(instruction, {"div", "rem"})) return multiply(6 * words, 16 * words);
    if (is_one_of(instruction, {"mul", "mad", "madc", "mul24", "mad24", "dp4a", "dp2a"})) {
      if (words == 2) return has_modifier(instruction, "hi") ? multiply(8, 7) : multiply(4, 4);
      return multiply(has_modifier(instruction, "hi") || has_modifier(instruction, "wide") ? 2 : 1,
                      1);
    }
    if (is_one_of(instruction, {"popc", "clz", "brev", "bfind"})) return special(words, words);
    // ptxas gives these to whichever of the integer and the multiplying unit is free.
    if (is_plain_sum(instruction) || instruction.opcode == "shl")
      return on(Unit::Integer, gpu_.integer_lanes, words * 0.5, words);
    return integer(words);
  }

  const Kernel& kernel_;
  const GpuRates& gpu_;
};

/// For each slot, the instruction that writes it, if one does and one other reads it.
std::vector<const Instruction*> single_use_writers(const Routine& routine) {
  std::vector<const Instruction*> writers(routine.slot_count);
  std::vector<u32> writes(routine.slot_count), reads(routine.slot_count);
  const auto note_read = [&](Slot slot) {
    if (!is_constant(slot)) ++reads[slot];
  };
  for (const Instruction& instruction : routine.code) {
    std::ranges::for_each(instruction.in, note_read);
    note_read(instruction.memory.base);
    for (const Slot slot : instruction.out) {
      ++writes[slot];
      writers[slot] = &instruction;
    }
  }
  for (Slot slot = 0; slot < routine.slot_count; ++slot) {
    if (writes[slot] != 1 || reads[slot] != 1) writers[slot] = nullptr;
  }
  return writers;
}

}  // namespace

bool has_modifier(const Instruction& instruction, std::string_view modifier) {
  return instruction.statement &&
         std::ranges::count(instruction.statement->modifiers, modifier) > 0;
}

std::vector<Cost> costs_of(const Routine& routine, const Kernel& kernel, const GpuRates& gpu) {
  const Pricer pricer(kernel, gpu);
  const std::vector<const Instruction*> writers = single_use_writers(routine);
  std::vector<Cost> costs;
  std::vector<bool> has_fused(routine.code.size());
  for (u32 index = 0; index < routine.code.size(); ++index) {
    const Instruction& instruction = routine.code[index];
    costs.push_back(pricer.of(instruction, index));
    for (const Slot input : instruction.in) {
      const Instruction* writer = is_constant(input) ? nullptr : writers[input];
      if (!writer || writer >= &instruction || writer->rank != instruction.rank) continue;
      const std::size_t earlier = writer - routine.code.data();
      if (has_fused[earlier] || has_fused[index] || !pricer.fuses(*writer, instruction)) continue;
      has_fused[index] = true;
      if (writer->opcode == "mul") costs[index] = costs[earlier];
      // Only the integer unit adds three numbers at once.
      if (is_plain_sum(*writer) && is_plain_sum(instruction)) costs[index].unit_cycles *= 2;
      costs[earlier] = Pricer::kFree;
    }
  }
  return costs;
}

}  // namespace sim
