// Explains bad addresses in terms of the program's own arrays.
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
  bool found = launch.dynamic_shared_bytes > 0 || offset == kernel.dynamic_shared_offset;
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
         action() + outside_of(warp.device, *region, addresses[lane]));
  }
  const Region::Part* hit = &region->guards.front();
  for (const Region::Part& guard : region->guards) {
    if (guard.offset <= last && offsets[lane] < guard.offset + guard.size) hit = &guard;
  }
  fail(FindingKind::OutOfBounds, lane,
       text(action(), " in a gap that is no part of '", hit->name, "', at offset ",
            offsets[lane] - buffer_start(*region), "."));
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
         warp.device.timeline.is_wgmma(agent) ? kTileCure : "");
  }
  if (space == Space::Local || space == Space::Parameter) {
    fail(FindingKind::OutOfBounds, lane,
         text(action(), " outside ",
              space == Space::Local ? "its local arrays." : "the kernel's arguments."));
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
         nearby->size >= kOverflowingBytes ? kOverflowCure : "");
  }
  if (address < kNullZoneBytes) {
    fail(FindingKind::OutOfBounds, lane,
         text(action(), " through a null pointer, at ", Hex{address}, "."),
         "Check that the pointer was allocated, and that the allocation succeeded.");
  }
  if (is_mapped_on_host(address) && !memory.is_device_address(address)) {
    fail(FindingKind::HostPointerOnDevice, lane,
         text(action(), " at ", Hex{address}, ", which is ordinary host memory."));
  }
  fail(FindingKind::OutOfBounds, lane,
       text(action(), " at ", Hex{address}, ", far from any allocation."));
}

}  // namespace sim
