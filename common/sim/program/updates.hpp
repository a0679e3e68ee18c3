// The operations of atomics and of copies that reduce.
#pragma once

#include "ptx/types.hpp"

namespace sim {

enum class Update : u8 { Add, Inc, Dec, Xor, SwapIfEqual, Min, Max, And, Or, Exchange };

constexpr bool is_idempotent(Update update) { return update >= Update::Min; }

/// Throws Unsupported if there is no such operation on the type.
void require_updatable(Update update, Type type);

/// `old` and `operand` must have no bits above the type's.
u64 apply_any_update(Update update, Type type, Space space, u64 old, u64 operand, u64 replacement);

/// The same, with the commonest case in line.
inline u64 apply_update(Update update, Type type, Space space, u64 old, u64 operand,
                        u64 replacement = 0) {
  if (update == Update::Add && type.is_integer()) return old + operand;
  return apply_any_update(update, type, space, old, operand, replacement);
}

}  // namespace sim
