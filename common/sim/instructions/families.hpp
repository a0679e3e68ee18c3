// The instruction set. Each file of this folder adds one family of opcodes to the table.
#pragma once

#include <unordered_map>

#include "sim/decode/decoder.hpp"

namespace sim {

struct Opcodes {
  using Table = std::unordered_map<std::string_view, void (*)(Decoder&)>;

  /// Opcodes such as `add` mean different things by type. `any` holds those that do not.
  Table any, integer, real, half;
};

void add_integer_opcodes(Opcodes& opcodes);
void add_bit_opcodes(Opcodes& opcodes);
void add_real_opcodes(Opcodes& opcodes);
void add_half_opcodes(Opcodes& opcodes);
void add_compare_opcodes(Opcodes& opcodes);
void add_convert_opcodes(Opcodes& opcodes);
void add_move_opcodes(Opcodes& opcodes);
void add_memory_opcodes(Opcodes& opcodes);
void add_control_opcodes(Opcodes& opcodes);
void add_warp_opcodes(Opcodes& opcodes);
void add_async_copy_opcodes(Opcodes& opcodes);
void add_mbarrier_opcodes(Opcodes& opcodes);
void add_video_opcodes(Opcodes& opcodes);
void add_cluster_opcodes(Opcodes& opcodes);
void add_dependent_launch_opcodes(Opcodes& opcodes);
void add_matrix_opcodes(Opcodes& opcodes);
void add_warpgroup_opcodes(Opcodes& opcodes);
void add_texture_opcodes(Opcodes& opcodes);
void add_surface_opcodes(Opcodes& opcodes);

/// For arithmetic on several values in one register. Call it once the handler is set.
void count_as_packed(Instruction& instruction);

/// For instructions that change nothing here, such as hints to the caches.
void decode_without_effect(Decoder& decoder);

/// Throws Unsupported.
void decode_operation(Decoder& decoder);

}  // namespace sim
