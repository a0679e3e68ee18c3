// What the observers that stand in for left-out blocks know about counters in global memory.
#pragma once

#include <cstring>

#include "sim/machine/request.hpp"
#include "sim/program/updates.hpp"

namespace sim {

/// Whether it adds to a counter, and uses the number that it gets back.
inline bool is_draw(const Instruction& instruction) {
  const auto update = static_cast<Update>(instruction.variant);
  return instruction.opcode == "atom" && (update == Update::Add || update == Update::Inc) &&
         instruction.type.is_integer() && !(instruction.memory.flags & kResultUnused);
}

/// An integer of up to 64 bits.
struct CounterWord {
  /// The one that the request's first lane has accessed.
  static CounterWord of(const Request& request) {
    return {request.region, request.offsets[first_lane(request.lanes)],
            request.instruction.memory.bytes};
  }

  u64 value() const {
    u64 value = 0;
    std::memcpy(&value, region->data + offset, bytes);
    return value;
  }
  void set(u64 value) const {
    std::memcpy(region->data + offset, &value, bytes);
    region->set_defined(offset, bytes, true);
  }
  auto operator<=>(const CounterWord&) const = default;

  Region* region;
  u64 offset;
  u32 bytes;
};

}  // namespace sim
