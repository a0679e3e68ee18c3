// Explains bad addresses in terms of the program's own arrays.
#include <algorithm>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

constexpr u64 kNullZoneBytes = u64{1} << 20;
constexpr u64 kOverflowingBytes = u64{1} << 30;
constexpr const char* kOverflowCure =
    "An address this far outside so large an array comes from an index that has overflowed. An int "
    "ends at 2^31 - 1, also in `i += stride` and in an offset in bytes. Use std::size_t, and "
    "convert "
    "one factor before multiplying.";
constexpr u64 kWildBytes = u64{1} << 28;
constexpr const char* kWildCure =
    "The address is so far off that this may only be the nearest allocation, and not the one that "
    "you meant. Look for an index that is garbage, or that has overflowed its variable or bit "
    "field.";
constexpr const char* kTileCure =
    "A wgmma reads all 64 rows of A and all N columns of B. Check the descriptor's start, its two "
    "offsets (all in units of 16 bytes) and its swizzle against the way the tile was stored.";

u64 distance(const Region::Part& part, i64 offset) {
  const i64 inside = offset - static_cast<i64>(part.offset);
  if (inside < 0) return -inside;
  return static_cast<u64>(inside) < part.size ? 0 : inside - part.size + 1;
}

/// The array in shared memory that an address most likely belongs to.
Region::Part nearest_shared_array(const Launch& launch, i64 offset) {
  const Kernel& kernel = *launch.kernel;
  Region::Part best{kernel.dynamic_shared_offset, launch.dynamic_shared_bytes,
                    "dynamic shared memory"};
  bool found = launch.dynamic_shared_bytes > 0 || kernel.has_dynamic_shared;
  for (const Region::Part& variable : kernel.shared_variables) {
    if (!found || distance(variable, offset) < distance(best, offset)) {
      best = {variable.offset, variable.size, text("the shared array '", variable.name, "'"),
              variable.symbol};
      found = true;
    }
  }
  return best;
}

/// `element` may be empty.
std::string outside_of(i64 offset, u64 size, const std::string& name, const std::string& element) {
  const std::string named = element.empty() ? "" : text(" That would be ", element, ".");
  if (offset < 0) return text(" starting ", -offset, " bytes before ", name, ".", named);
  return text(" at offset ", offset, " of ", name, ", which has only ", size, " bytes.", named);
}

/// The stretch between an allocation's guard zones is the buffer that the program knows.
u64 buffer_start(const Region& region) {
  for (const Region::Part& guard : region.guards) {
    if (guard.offset == 0 && guard.size < region.size) return guard.size;
  }
  return 0;
}

u64 buffer_end(const Region& region) {
  u64 end = region.size;
  for (const Region::Part& guard : region.guards) {
    if (guard.offset >= buffer_start(region)) end = std::min(end, guard.offset);
  }
  return end;
}

std::string outside_of(Device& device, const Region& region, u64 address) {
  const u64 start = buffer_start(region);
  const auto offset = static_cast<i64>(address - region.base - start);
  return outside_of(offset, buffer_end(region) - start, region.describe(),
                    device.declarations.element_of(region, offset));
}

constexpr const char* kNegativeCure =
    "The index is negative. Look for a neighbour such as i - 1 that the first element does not "
    "have, "
    "and for an index that has overflowed.";

/// `offset` is from the start of the array.
std::string cure_in_shared(const Request& request, const Region::Part& array, i64 offset) {
  const Launch& launch = request.warp.block.grid.launch;
  if (request.warp.device.timeline.is_wgmma(request.agent)) return kTileCure;
  if (offset < 0) return kNegativeCure;
  const u64 threads = launch.block.volume();
  if (array.symbol.empty()) {
    return text(
        "An extern __shared__ array gets its size from the launch's third parameter, as in "
        "<<<blocks, threads, bytes>>>. ",
        array.size == 0 ? "This launch gives none."
        : array.size == threads
            ? "This launch gives the number of threads: multiply it by the size of an element."
            : "Check that it is in bytes, and covers every index that a block uses.");
  }
  return text(
      "Each block has its own copy of a shared array, so index it by threadIdx, not by the "
      "position in the grid. Check too that it is large enough for a block of ",
      threads, " threads.");
}

/// Empty for the usual one.
const char* cure_in_global(const Region& region, u64 address) {
  if (region.size >= kOverflowingBytes && !region.contains(address, 1)) return kOverflowCure;
  if (address < region.base + buffer_start(region)) return kNegativeCure;
  if (address - region.base >= region.size + kWildBytes) return kWildCure;
  if (region.size != sizeof(void*) || !region.name.empty()) return "";
  return "Compare the index with the array's size first. If the allocation's size came from "
         "sizeof, "
         "that was the size of a pointer, and not of what it points to.";
}

/// Whether the instruction loads the address of a function that is then called.
bool loads_a_callee(const Warp& warp) {
  const Instruction& load = *warp.current;
  const Instruction* const end = &warp.frame->routine->code.back();
  return !load.out.empty() && std::any_of(&load, end, [&](const Instruction& each) {
    return each.opcode == "call" && !each.in.empty() && each.in[0] == load.out[0];
  });
}

/// What is known of where the pointer came from, and what to do about it.
std::pair<std::string, std::string> explain_host_pointer(const Warp& warp, u64 address) {
  if (loads_a_callee(warp)) {
    return {
        " It looks up a function to call, in a virtual table or a table of pointers that the host "
        "made.",
        "An object that was constructed on the host points to the host's virtual table, and "
        "copying it does not change that. Construct it in a kernel, with new, or do without "
        "virtual functions."};
  }
  // The argument from which the address is most likely derived.
  constexpr u64 kLongestArray = u64{1} << 30;
  const std::vector<u8>& parameters = warp.block.grid.launch.parameters;
  u64 argument = 0;
  for (std::size_t at = 0; at + sizeof(u64) <= parameters.size(); at += sizeof(u64)) {
    const u64 value = read_as<u64>(&parameters[at]);
    if (address - value < kLongestArray && !warp.device.memory.is_device_address(value))
      argument = std::max(argument, value);
  }
  if (argument == 0) {
    return {" The pointer is no argument of the kernel, so it was probably read from memory.",
            "Copying a struct or an array of pointers does not copy what they point to. Copy that "
            "too, and store its device address in the copy."};
  }
  if (const std::string name = warp.device.declarations.variable_on_host(argument); !name.empty()) {
    return {text(" The host has passed the device variable '", name, "' as an argument."),
            "In host code its name is not its address on the device. Let the kernel use it by "
            "name, or get the address with cudaGetSymbolAddress."};
  }
  const bool holds_device_pointer =
      argument % sizeof(u64) == 0 && is_mapped_on_host(argument) &&
      warp.device.memory.is_device_address(read_as<u64>(reinterpret_cast<const void*>(argument)));
  if (!holds_device_pointer) return {};
  return {" A device pointer is stored there.",
          "Pass that pointer itself, not its address or a reference to it. A struct that holds it "
          "can be passed by value, and an array of such pointers must be copied to the device."};
}

}  // namespace

std::string Request::actor() const {
  if (agent == kNoAgent) return "This thread";
  return text("This thread's ", warp.device.timeline.work_of(agent));
}

std::string Request::action() const {
  const MemoryAccess& access = instruction.memory;
  const char* verb = access.flags & kAtomicUpdate ? "updates "
                     : access.flags & kWrites     ? "writes "
                                                  : "reads ";
  return text(actor(), " ", verb, access.bytes, access.bytes == 1 ? " byte" : " bytes");
}

void Request::fail(FindingKind kind, int lane, std::string message, std::string cure) const {
  warp.fail(kind, thread_lane(lane), std::move(message), std::move(cure));
}

std::string Request::describe(int lane) const {
  auto offset = static_cast<i64>(offsets[lane]);
  std::string name = "its local memory", element;
  if (space == Space::Shared) {
    const Region::Part array = nearest_shared_array(warp.block.grid.launch, offset);
    offset -= static_cast<i64>(array.offset);
    name = owner == &warp.block ? array.name : text(array.name, " in block ", owner->position);
    element = warp.device.declarations.element_of(array, offset);
  } else if (region->kind != Region::Kind::Private) {
    offset -= static_cast<i64>(buffer_start(*region));
    name = region->describe();
    element = warp.device.declarations.element_of(*region, offset);
  }
  const std::string place = text("offset ", offset, " of ", name);
  return element.empty() ? place : text(element, " (", place, ")");
}

void Request::fail_in_guard(int lane) const {
  if (space == Space::Shared) fail_outside(lane);
  const u64 last = offsets[lane] + instruction.memory.bytes - 1;
  if (offsets[lane] < buffer_start(*region) || region->guards.size() <= 2) {
    fail(FindingKind::OutOfBounds, lane,
         action() + outside_of(warp.device, *region, addresses[lane]),
         cure_in_global(*region, addresses[lane]));
  }
  const Region::Part* hit = &region->guards.front();
  for (const Region::Part& guard : region->guards) {
    if (guard.offset <= last && offsets[lane] < guard.offset + guard.size) hit = &guard;
  }
  fail(FindingKind::OutOfBounds, lane,
       text(action(), " in a gap that is no part of '", hit->name, "', at offset ",
            offsets[lane] - buffer_start(*region), "."),
       "Guard the column against the width, and step from row to row by the pitch.");
}

void Request::fail_outside(int lane) const {
  const u64 address = addresses[lane];
  if (space == Space::Shared) {
    const i64 offset = static_cast<i32>(address);
    if (offset > static_cast<i64>(Window::kOffsetMask) &&
        warp.block.grid.launch.kernel->architecture >= 90) {
      fail(FindingKind::OutOfBounds, lane,
           action() +
               " in the shared memory of a block outside its cluster, or far past the end of its "
               "own.");
    }
    const Region::Part array = nearest_shared_array(warp.block.grid.launch, offset);
    const i64 inside = offset - static_cast<i64>(array.offset);
    fail(FindingKind::OutOfBounds, lane,
         action() + outside_of(inside, array.size, array.name,
                               warp.device.declarations.element_of(array, inside)),
         cure_in_shared(*this, array, inside));
  }
  if (space == Space::Local || space == Space::Parameter) {
    fail(FindingKind::OutOfBounds, lane,
         text(action(), " outside ",
              space == Space::Local ? "its local arrays." : "the kernel's arguments."),
         "Compare the index with the size that the array was declared with.");
  }
  const GlobalMemory& memory = warp.device.memory;
  if (!memory.find(address) && memory.was_freed(address)) {
    fail(FindingKind::UseAfterFree, lane, text(action(), " of an allocation that has been freed."));
  }
  if (Window::space_of(address) != Space::Global) {
    fail(FindingKind::OutOfBounds, lane,
         text(action(),
              " through a pointer to shared or local memory that came from outside this grid."),
         kPrivatePointerCure);
  }
  if (const Region* nearby = memory.nearest(address)) {
    fail(FindingKind::OutOfBounds, lane, action() + outside_of(warp.device, *nearby, address),
         cure_in_global(*nearby, address));
  }
  if (address < kNullZoneBytes) {
    fail(FindingKind::OutOfBounds, lane,
         text(action(), " through a null pointer, at ", Hex{address}, "."),
         "Check that the pointer was allocated, that the allocation succeeded, and that it set "
         "this pointer and not a copy of it.");
  }
  if (is_mapped_on_host(address) && !memory.is_device_address(address)) {
    const auto [origin, cure] = explain_host_pointer(warp, address);
    fail(FindingKind::HostPointerOnDevice, lane,
         text(action(), " at ", Hex{address}, ", which is ordinary host memory.", origin), cure);
  }
  fail(FindingKind::OutOfBounds, lane,
       text(action(), " at ", Hex{address}, ", far from any allocation."),
       "Check that the pointer has been set to device memory, and that the index is not garbage.");
}

}  // namespace sim
