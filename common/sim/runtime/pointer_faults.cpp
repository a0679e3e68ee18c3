#include "sim/runtime/pointer_faults.hpp"

#include <algorithm>

#include "sim/runtime/runtime.hpp"

namespace sim {
namespace {

bool is_readable_word(u64 address) {
  return address % sizeof(u64) == 0 && is_mapped_on_host(address);
}

/// Whether it is the address of a host variable that holds what an allocation returned.
bool leads_to_device_pointer(const GlobalMemory& memory, u64 address) {
  if (!is_readable_word(address)) return false;
  const u64 value = read_as<u64>(reinterpret_cast<const void*>(address));
  const Region* region = memory.find(value);
  return region && region->base == value;
}

std::string gone_or_stray(Runtime& runtime, const char* role, u64 address) {
  const GlobalMemory& memory = runtime.device.memory;
  if (memory.was_freed(address)) {
    return text(role, " has been freed already",
                runtime.was_reset ? ", perhaps by cudaDeviceReset, which frees everything." : ".");
  }
  if (!memory.is_device_address(address)) {
    return text(role, ", ", Hex{address},
                ", points to no memory at all. Check that the pointer has been set.");
  }
  return text(role, " lies outside every allocation. An offset that is added to a pointer counts ",
              "elements, not bytes.");
}

std::string beyond_the_end(const Region& region, const char* role, u64 address, u64 bytes) {
  const u64 offset = address - region.base;
  std::string fact =
      offset == 0
          ? text(role, " has only ", region.size, " bytes, and the call covers ", bytes, ".")
          : text(role, " is ", offset, " bytes into an allocation of ", region.size,
                 ", which leaves too few for the ", bytes, " that the call covers.");
  if (offset != 0 || !region.name.empty()) return fact;
  if (region.size == sizeof(void*))
    return fact + " If its size came from sizeof, that was the size of a pointer.";
  if (bytes != 2 * region.size && bytes != 4 * region.size && bytes != 8 * region.size) return fact;
  return fact + " An allocation's size is in bytes too: multiply it by the size of an element.";
}

const char* spelling_of(cudaMemcpyKind kind) {
  if (kind == cudaMemcpyHostToDevice) return "cudaMemcpyHostToDevice";
  return kind == cudaMemcpyDeviceToHost ? "cudaMemcpyDeviceToHost" : "cudaMemcpyDeviceToDevice";
}

}  // namespace

std::string why_not_freed(Runtime& runtime, u64 address) {
  const GlobalMemory& memory = runtime.device.memory;
  const Region* region = memory.find(address);
  if (!region && (memory.was_freed(address) || memory.is_device_address(address) ||
                  !is_mapped_on_host(address))) {
    return gone_or_stray(runtime, "The memory", address);
  }
  if (!region && leads_to_device_pointer(memory, address))
    return "It was given the address of the pointer, and takes the pointer itself. Leave out the "
           "&.";
  if (!region) {
    return "That is ordinary host memory, which CUDA did not allocate. What malloc or new "
           "returned goes to free or delete.";
  }
  if (!region->name.empty())
    return text(region->describe(), " is a variable, which is never freed.");
  if (region->base != address) {
    return text("The pointer is ", address - region->base,
                " bytes into an allocation. Pass it exactly as the allocation returned it.");
  }
  switch (region->kind) {
    case Region::Kind::Pinned:
      return "That is pinned host memory, which cudaFreeHost frees.";
    case Region::Kind::Registered:
      return "That is host memory that was registered, which cudaHostUnregister undoes.";
    case Region::Kind::Heap:
      return "A kernel allocated that memory, and only a kernel can free it.";
    default:
      return "That is device or managed memory, which cudaFree frees.";
  }
}

std::string why_not_accessible(Runtime& runtime, const char* role, u64 address, u128 bytes) {
  const GlobalMemory& memory = runtime.device.memory;
  if (address == 0) {
    return text(role, " is a null pointer. Check that its allocation succeeded, and set this ",
                "pointer and not a copy of it, such as a function's parameter.");
  }
  if (bytes >> 48 != 0)
    return "The size is larger than any memory, so it has overflowed or is negative.";
  if (const Region* region = memory.find(address))
    return beyond_the_end(*region, role, address, static_cast<u64>(bytes));
  if (memory.is_device_address(address) || !is_mapped_on_host(address))
    return gone_or_stray(runtime, role, address);
  return text(role, " is host memory that ends before the ", static_cast<u64>(bytes),
              " bytes that the call covers.");
}

std::string why_not_on_device(Runtime& runtime, const char* role, u64 address) {
  if (const std::string name = runtime.registry.name_at(address); !name.empty()) {
    return text(role, " is the device variable '", name,
                "', whose name in host code is not its address on the device. Use "
                "cudaMemcpyToSymbol and cudaMemcpyFromSymbol, or cudaGetSymbolAddress.");
  }
  if (leads_to_device_pointer(runtime.device.memory, address)) {
    return text(role, " is the address of a host variable that holds a device pointer. Pass the ",
                "pointer itself, without &.");
  }
  return text(role, " must be device memory, but is ordinary host memory.");
}

std::string why_wrong_direction(Runtime& runtime, u64 to, u64 from, cudaMemcpyKind kind) {
  const GlobalMemory& memory = runtime.device.memory;
  const bool blames_target = kind != cudaMemcpyDeviceToHost && !memory.find(to);
  const char* role = blames_target ? "The destination" : "The source";
  const bool is_other_on_device = memory.is_device_address(blames_target ? from : to);
  if (!is_other_on_device || !runtime.registry.name_at(blames_target ? to : from).empty()) {
    return text("The direction is ", spelling_of(kind), ". ",
                why_not_on_device(runtime, role, blames_target ? to : from));
  }
  return text(
      "The direction is ", spelling_of(kind), ", but the destination is ",
      blames_target ? "host" : "device", " memory and the source is ",
      blames_target ? "device" : "host", " memory. Use ",
      spelling_of(blames_target ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
      kind == cudaMemcpyDeviceToDevice ? "." : ", or swap the two: the destination comes first.");
}

std::string why_no_symbol(const GlobalMemory& memory, u64 address) {
  // The overloads for C++ take the address of whatever they are given.
  if (memory.is_device_address(address) || leads_to_device_pointer(memory, address)) {
    return "It was given a pointer to device memory, which cudaMemcpy takes. A symbol is the name "
           "of a __device__ or __constant__ variable.";
  }
  return "The symbol must be the bare name of a __device__ or __constant__ variable, with no &, "
         "no quotes, no index and no offset added.";
}

}  // namespace sim
