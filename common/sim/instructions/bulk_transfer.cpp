#include "sim/instructions/bulk_transfer.hpp"

#include "sim/machine/block.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

void reduce_into(const Request& request, int lane, const u8* operands, Reduction reduction) {
  if (has_lane(request.not_fully_defined, lane)) {
    report_undefined(request.warp, *request.warp.current, request.starter, "is updated atomically");
  }
  const u32 width = reduction.type.bytes;
  for (u32 at = 0; at < request.instruction.memory.bytes; at += width) {
    u64 old = 0, operand = 0;
    std::memcpy(&old, request.bytes(lane) + at, width);
    std::memcpy(&operand, operands + at, width);
    const u64 value = apply_update(reduction.update, reduction.type, request.space, old, operand);
    std::memcpy(request.bytes(lane) + at, &value, width);
  }
}

}  // namespace

Footprint Footprint::linear(Space space, u64 address, u64 bytes) {
  Footprint footprint{space};
  for (u64 offset = 0; offset < bytes; offset += kBulkUnit)
    footprint.units.push_back({address + offset, offset});
  return footprint;
}

BulkTransfer::BulkTransfer(Warp& warp, int lane, u64 bytes, u16 filler)
    : data(bytes), warp_(warp), lane_(lane), state_(bytes, kDefined) {
  for (u64 at = 0; filler != 0 && at < bytes; at += sizeof filler) write_as(&data[at], filler);
  warp.device.observers.tell(&Observer::shared_memory_opened, warp.block);
}

/// Calls `visit` with a request, one of its lanes, and the offset of that lane's piece.
template <class Visit>
void BulkTransfer::for_each_piece(const Footprint& footprint, u16 flags, ThreadId agent,
                                  Visit visit) {
  for (const auto* pieces : {&footprint.units, &footprint.remnants}) {
    const Instruction access = implied_access(
        *warp_.current, footprint.space,
        pieces == &footprint.units ? kBulkUnit : footprint.remnant_bytes, flags | kAsync);
    for (std::size_t first = 0; first < pieces->size(); first += kWarpSize) {
      const auto lanes = static_cast<LaneMask>(low_bits(static_cast<u32>(pieces->size() - first)));
      Row addresses{};
      for (const int lane : Lanes{lanes}) addresses[lane] = (*pieces)[first + lane].address;
      Request request(warp_, access, lanes, addresses, false);
      request.agent = agent;
      request.starter = lane_;
      while (request.next()) {
        request.announce();
        for (const int lane : Lanes{request.lanes})
          visit(request, lane, (*pieces)[first + lane].offset);
      }
    }
  }
}

void BulkTransfer::read(const Footprint& from, ThreadId agent) {
  for_each_piece(from, 0, agent, [&](const Request& request, int lane, u64 offset) {
    std::memcpy(&data[offset], request.bytes(lane), request.instruction.memory.bytes);
    std::memcpy(&state_[offset], request.state(lane), request.instruction.memory.bytes);
  });
}

void BulkTransfer::write(const Footprint& to, ThreadId agent, std::optional<Reduction> reduction) {
  const u16 flags = reduction ? kWrites | kStrong | kAtomicUpdate | kResultUnused : kWrites;
  for_each_piece(to, flags, agent, [&](const Request& request, int lane, u64 offset) {
    const u32 bytes = request.instruction.memory.bytes;
    if (reduction) {
      reduce_into(request, lane, &data[offset], *reduction);
    } else {
      std::memcpy(request.bytes(lane), &data[offset], bytes);
    }
    if (!request.region->host_can_access())
      std::memcpy(request.state(lane), &state_[offset], bytes);
  });
  ++warp_.device.changes;
}

}  // namespace sim
