// What the instructions that access memory have in common.
#pragma once

#include "sim/decode/decoder.hpp"

namespace sim {

/// Takes the memory order, the scope and the cache hints. Returns the state space.
Space take_memory_modifiers(Decoder& decoder);

/// Skips the operand that .L2::cache_hint adds.
void skip_cache_policy(Decoder& decoder);

void decode_atom(Decoder& decoder);
void decode_red(Decoder& decoder);

}  // namespace sim
