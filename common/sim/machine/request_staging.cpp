// Requests that work on a copy of their bytes, and not on the memory that they name.

#include "ptx/rows.hpp"
#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"

namespace sim {

Region& Request::begin_staging() {
  constexpr u32 kWidestAccess = 32;
  static Region& staging = *new Region(Region::Kind::Private, kWarpSize * kWidestAccess);
  static Row places;

  const u32 bytes = instruction.memory.bytes;
  set_all_lanes(places, [&](std::size_t lane) { return lane * bytes; });
  content_ = &staging;
  content_offsets_ = &places;
  pattern = Pattern::Scattered;
  not_fully_defined = 0;
  staging.set_defined(0, kWarpSize * bytes, true);
  return staging;
}

void Request::stage_content() {
  const TestBuffer& buffer = *region->buffer;
  const u32 bytes = instruction.memory.bytes;
  const int first = first_lane(lanes);
  for (const int lane : Lanes{lanes}) {
    if (!buffer.holds(offsets[lane], bytes)) fail_in_guard(lane);
  }
  Region& staging = begin_staging();
  const Row& places = *content_offsets_;
  const bool is_contiguous =
      lanes == kAllLanes && bits_of_any_lane([&](std::size_t lane) {
                              return offsets[lane] ^ (offsets[0] + places[lane]);
                            }) == 0;

  if (instruction.memory.flags & kWrites) {
    fail(FindingKind::OutOfBounds, first,
         text(action(), " at ", describe(first), ", which is an input."),
         "The caller may need the input again. Keep intermediate values somewhere else.");
  }
  for (const int lane : Lanes{is_contiguous ? lane_bit(0) : lanes}) {
    buffer.compute(offsets[lane] - buffer.offset, is_contiguous ? kWarpSize * bytes : bytes,
                   staging.data + places[lane]);
  }
}

void Request::stage_rehearsal() {
  region = &begin_staging();
  offsets = *content_offsets_;
  const u32 count = instruction.memory.bytes;
  std::memset(region->data, 0, kWarpSize * count);
  for (const int lane : Lanes{instruction.memory.only_writes() ? 0 : lanes}) {
    const Region* source = warp.block.grid.region_at(addresses[lane]);
    if (!source || !source->contains(addresses[lane], count)) continue;
    const u64 offset = addresses[lane] - source->base;
    const std::optional<TestBuffer>& buffer = source->buffer;
    const u64 guess = warp.device.rehearsed_guess;
    if (guess != 0 && !(buffer && buffer->is_read_only)) {
      std::memcpy(bytes(lane), &guess, std::min<u64>(count, sizeof(guess)));
    } else if (source->is_all_defined() || source->state[offset] == kDefined) {
      std::memcpy(bytes(lane), source->data + offset, count);
    } else if (buffer && buffer->compute && buffer->holds(offset, count)) {
      buffer->compute(offset - buffer->offset, count, bytes(lane));
    }
  }
}

}  // namespace sim
