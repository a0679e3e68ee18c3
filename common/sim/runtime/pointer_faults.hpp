// Says what is wrong with a pointer or a size that a function of the runtime refuses.
#pragma once

#include <driver_types.h>

#include <string>

#include "ptx/basics.hpp"

namespace sim {

class GlobalMemory;
class Runtime;

// In all of them `role` is the subject of a sentence, such as "The destination".

/// What it points to instead of the start of an allocation that the function could free.
std::string why_not_freed(Runtime& runtime, u64 address);
/// Why so many bytes there are neither inside one allocation nor the host's.
std::string why_not_accessible(Runtime& runtime, const char* role, u64 address, u128 bytes);
/// For ordinary host memory, where the device's was wanted.
std::string why_not_on_device(Runtime& runtime, const char* role, u64 address);
/// For a copy that has ordinary host memory at an end which `kind` puts on the device.
std::string why_wrong_direction(Runtime& runtime, u64 to, u64 from, cudaMemcpyKind kind);
std::string why_no_symbol(const GlobalMemory& memory, u64 address);

}  // namespace sim
