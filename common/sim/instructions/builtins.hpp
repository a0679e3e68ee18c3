// Functions that device code calls but the driver provides: printf, malloc, the device runtime.
#pragma once

#include <unordered_map>

#include "sim/machine/request.hpp"

namespace sim {

/// One thread's call of a built-in function.
struct Call {
  Warp& warp;
  int lane;

  template <class T = u64>
  T argument(std::size_t index) const {
    return read_as<T>(argument_bytes(index, sizeof(T)));
  }

  /// Stores through a pointer argument.
  template <class T>
  void store(u64 address, T value) const {
    const Span span = resolve_pointer(warp, lane, address, sizeof value);
    write_as(span.data(), value);
    span.region->set_defined(span.offset, sizeof value, true);
  }

  const u8* argument_bytes(std::size_t index, std::size_t bytes) const;
  void set_result(u64 value) const;
};

/// Makes a handler that runs `kFunction` for each lane in turn.
template <u64 (*kFunction)(const Call&)>
void for_each_caller(Warp& warp, const Instruction&, LaneMask lanes) {
  for (const int lane : Lanes{lanes}) {
    const Call call{warp, lane};
    call.set_result(kFunction(call));
  }
}

using Builtins = std::unordered_map<std::string_view, Handler>;

/// Null if there is none of that name.
Handler find_builtin(std::string_view name);

void add_device_runtime(Builtins& builtins);
u64 device_printf(const Call& call);
std::string read_string(const Call& call, u64 address);

/// The heap behind malloc and cudaMalloc in kernels. Allocation gives 0 when it is full.
u64 heap_allocate(const Call& call, u64 bytes);
u64 heap_free(const Call& call);

}  // namespace sim
