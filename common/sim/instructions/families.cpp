#include "sim/instructions/families.hpp"

#include "sim/machine/warp.hpp"

namespace sim {
namespace {

const Opcodes& all_opcodes() {
  // Never destroyed: kernels may be launched from the destructors of a program's own statics.
  static const Opcodes* const opcodes = [] {
    auto* table = new Opcodes;
    for (const auto add :
         {add_integer_opcodes, add_bit_opcodes, add_real_opcodes, add_half_opcodes,
          add_compare_opcodes, add_convert_opcodes, add_move_opcodes, add_memory_opcodes,
          add_control_opcodes, add_warp_opcodes, add_async_copy_opcodes, add_mbarrier_opcodes,
          add_video_opcodes, add_cluster_opcodes, add_dependent_launch_opcodes, add_matrix_opcodes,
          add_warpgroup_opcodes, add_texture_opcodes, add_surface_opcodes}) {
      add(*table);
    }
    return table;
  }();
  return *opcodes;
}

/// As rooflines count them: a multiply-add is two, and a division or a root is left out.
u8 float_operations_of(std::string_view opcode) {
  if (opcode == "fma" || opcode == "mad") return 2;
  return opcode == "add" || opcode == "sub" || opcode == "mul" ? 1 : 0;
}

}  // namespace

void decode_without_effect(Decoder& decoder) {
  decoder.take_prefixed("");
  while (decoder.operands_left() > 0) decoder.take_operand();
  decoder.instruction.run = [](Warp&, const Instruction&, LaneMask) {};
}

void count_as_packed(Instruction& instruction) {
  instruction.wrapped = instruction.run;
  instruction.run = [](Warp& warp, const Instruction& self, LaneMask lanes) {
    warp.counters(self).packed_operations += std::popcount(lanes);
    self.wrapped(warp, self, lanes);
  };
}

void decode_operation(Decoder& decoder) {
  const Opcodes& opcodes = all_opcodes();
  const Type type = decoder.peek_type().value_or(kB32);
  const Opcodes::Table& typed = type.is_real()   ? opcodes.real
                                : type.is_half() ? opcodes.half
                                                 : opcodes.integer;
  if (type.is_real() && type.bytes == sizeof(float)) {
    decoder.instruction.float_operations = float_operations_of(decoder.instruction.opcode);
  }
  for (const Opcodes::Table* table : {&opcodes.any, &typed}) {
    if (const auto found = table->find(decoder.instruction.opcode); found != table->end()) {
      return found->second(decoder);
    }
  }
  unsupported("it is not implemented");
}

}  // namespace sim
