#include "sim/memory/region.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "ptx/text.hpp"

namespace sim {

Region::Region(Kind kind, u64 size, u8* memory)
    : kind(kind), size(size), data(memory), state(size) {
  // The host's own stores cannot be seen, so whatever it can reach counts as written.
  if (host_can_access()) set_defined(0, size, true);
  if (kind == Kind::Managed) page_on_device.resize(size / kPageBytes + 1);
}

Region::Region(Kind kind, u64 size) : Region(kind, size, nullptr) {
  // What the host can reach has its pages to itself, so that they can be protected.
  const u64 alignment = host_can_access() ? kPageBytes : 16;
  storage = ZeroedArray<u8>(round_up(size, alignment) + alignment);
  const auto start = reinterpret_cast<u64>(storage.data());
  data = storage.data() + (round_up(start, alignment) - start);
}

bool Region::has_guard_in(u64 offset, u64 bytes) const {
  return std::ranges::any_of(guards, [&](const Part& guard) {
    return guard.offset < offset + bytes && offset < guard.offset + guard.size;
  });
}

void Region::set_defined(u64 offset, u64 bytes, bool defined) {
  u8* const first = state.data() + offset;
  const u8 flag = defined ? kDefined : 0;
  if (defined && all_defined) return;
  // Shared memory and stacks have their state written directly.
  all_defined = defined && bytes == size && guards.empty() && kind != Kind::Private;
  if (!has_guard_in(offset, bytes)) {
    std::memset(first, flag, bytes);
  } else {
    for (u64 index = 0; index < bytes; ++index) first[index] = (first[index] & kGuarded) | flag;
  }
}

void Region::set_guarded(u64 offset, u64 bytes) {
  all_defined = false;
  for (u64 index = offset; index < offset + bytes; ++index) state[index] |= kGuarded;
}

void Region::fill(u64 offset, u8 value, u64 bytes) {
  std::memset(data + offset, value, bytes);
  set_defined(offset, bytes, true);
}

void Region::copy_from(u64 offset, const Region& source, u64 source_offset, u64 bytes) {
  std::memmove(data + offset, source.data + source_offset, bytes);
  if (host_can_access()) return;
  if (source.all_defined) return set_defined(offset, bytes, true);
  all_defined = false;
  u8* const to = state.data() + offset;
  const u8* const from = source.state.data() + source_offset;
  if (!has_guard_in(offset, bytes) && !source.has_guard_in(source_offset, bytes)) {
    std::memmove(to, from, bytes);
  } else {
    for (u64 index = 0; index < bytes; ++index)
      to[index] = (to[index] & kGuarded) | (from[index] & kDefined);
  }
}

void Region::materialize(u64 offset, u64 bytes) {
  if (!buffer || !buffer->compute || !buffer->holds(offset, bytes)) return;
  const u8* const states = state.data();
  const auto [lowest, highest] = buffer->filled_on_demand.value_or(std::pair(u64{0}, size));
  const u64 end = std::min(offset + bytes, highest);
  for (offset = std::max(offset, lowest); offset < end;) {
    const u64 first = std::find(states + offset, states + end, 0) - states;
    offset = std::find(states + first, states + end, kDefined) - states;
    if (first == offset) continue;
    buffer->compute(first - buffer->offset, offset - first, data + first);
    set_defined(first, offset - first, true);
  }
}

void Region::fill_on_demand(u64 offset, u64 bytes, u32 element, u32 element_bytes) {
  forget(offset, bytes);
  buffer->filled_on_demand = {offset, offset + bytes};
  buffer->compute = [=](u64 first, u64 count, u8* into) {
    for (u64 index = 0; index < count; ++index)
      into[index] = static_cast<u8>(element >> (first + index) % element_bytes * 8);
  };
}

void Region::forget(u64 offset, u64 bytes) {
  all_defined = false;
  for (u8* const start : {data + offset, state.data() + offset}) {
    const u64 head = std::min(bytes, -reinterpret_cast<u64>(start) % kPageBytes);
    const u64 pages = (bytes - head) / kPageBytes * kPageBytes;
    std::memset(start, 0, head);
    madvise(start + head, pages, MADV_DONTNEED);
    std::memset(start + head + pages, 0, bytes - head - pages);
  }
}

std::string Region::describe() const {
  if (!name.empty()) return text("'", name, "'");
  if (!guards.empty()) return text("'", guards.front().name, "'");
  return "an allocation";
}

}  // namespace sim
