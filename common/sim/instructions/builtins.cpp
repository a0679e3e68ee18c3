#include "sim/instructions/builtins.hpp"

#include <algorithm>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"

namespace sim {
namespace {

constexpr u64 kHeapGranule = 16;

u64 device_malloc(const Call& call) { return heap_allocate(call, call.argument(0)); }

u64 fail_assertion(const Call& call) {
  call.warp.fail(FindingKind::Assertion, call.lane,
                 text("The assertion `", read_string(call, call.argument(0)), "` failed."));
}

/// A condition's handle is the address of its value.
u64 set_condition(const Call& call) {
  const Region* word = call.warp.device.memory.find(call.argument(0));
  if (!word || word->size != sizeof(u32)) {
    call.warp.fail(
        FindingKind::BadDescriptor, call.lane,
        "This thread sets the condition of a graph, but there is none with that handle.");
  }
  call.store(word->base, call.argument<u32>(1));
  return 0;
}

}  // namespace

const u8* Call::argument_bytes(std::size_t index, std::size_t bytes) const {
  const std::vector<Extent>& arguments = warp.current->arguments;
  if (index >= arguments.size() || arguments[index].bytes < bytes) {
    unsupported("a call of a system function with unexpected arguments");
  }
  return warp.local_bytes(lane, warp.frame->local_start + arguments[index].offset);
}

void Call::set_result(u64 value) const {
  if (warp.current->results.empty()) return;
  const Extent result = warp.current->results[0];
  const u64 offset = lane * warp.stack_stride + warp.frame->local_start + result.offset;
  std::memcpy(warp.stacks.data + offset, &value, std::min<std::size_t>(result.bytes, sizeof value));
  warp.stacks.set_defined(offset, result.bytes, true);
}

std::string read_string(const Call& call, u64 address) {
  const Span span = resolve_pointer(call.warp, call.lane, address, 1);
  const std::string_view bytes(reinterpret_cast<const char*>(span.data()), span.size);
  return std::string(bytes.substr(0, bytes.find('\0')));
}

u64 heap_allocate(const Call& call, u64 bytes) {
  Device& device = call.warp.device;
  bytes = std::max<u64>(bytes, 1);
  if (bytes > device.limits.heap_bytes ||
      device.heap_bytes_in_use + round_up(bytes, kHeapGranule) > device.limits.heap_bytes) {
    return 0;
  }
  const Region* region = device.memory.allocate(Region::Kind::Heap, bytes);
  if (!region) return 0;
  device.heap_bytes_in_use += round_up(bytes, kHeapGranule);
  return region->base;
}

u64 heap_free(const Call& call) {
  Device& device = call.warp.device;
  const u64 address = call.argument(0);
  if (address == 0) return 0;
  Region* region = device.memory.find(address);
  if (!region || region->base != address || region->kind != Region::Kind::Heap) {
    call.warp.fail(FindingKind::InvalidFree, call.lane,
                   !region && device.memory.was_freed(address)
                       ? "This thread frees memory that has been freed already."
                       : "This thread frees a pointer that no allocation in a kernel returned.");
  }
  device.heap_bytes_in_use -= round_up(region->size, kHeapGranule);
  device.memory.release(*region);
  return 0;
}

Handler find_builtin(std::string_view name) {
  static const Builtins* const builtins = [] {
    auto* table = new Builtins{
        {"vprintf", for_each_caller<device_printf>},
        {"malloc", for_each_caller<device_malloc>},
        {"free", for_each_caller<heap_free>},
        {"cudaGraphSetConditional", for_each_caller<set_condition>},
        {"__assertfail", for_each_caller<fail_assertion>},
    };
    add_device_runtime(*table);
    return table;
  }();
  if (name.ends_with("_ptsz")) name.remove_suffix(5);
  const auto found = builtins->find(name);
  return found == builtins->end() ? nullptr : found->second;
}

}  // namespace sim
