// cp.async: each thread copies up to 16 bytes from global to shared memory.
#include <algorithm>
#include <utility>

#include "sim/instructions/async.hpp"
#include "sim/instructions/families.hpp"
#include "sim/machine/block.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

enum SourceSize : u32 { kByCount, kByPredicate };

/// Writes the copy's bytes to shared memory, or before it has `landed` makes them undefined.
void write_destination(Warp& warp, const AsyncCopy& copy, LaneMask lanes, bool landed,
                       ThreadId agent = kNoAgent) {
  const Instruction& self = *copy.instruction;
  const Instruction* const interrupted = std::exchange(warp.current, &self);
  Request request(warp, self, lanes, copy.destinations, landed);
  request.agent = agent;
  while (request.next()) {
    for (const int lane : Lanes{request.lanes}) {
      std::memset(request.state(lane), 0, self.memory.bytes);
      if (!landed) continue;
      std::memcpy(request.bytes(lane), copy.data[lane].data(), self.memory.bytes);
      std::memcpy(request.state(lane), copy.states[lane].data(), self.memory.bytes);
    }
    request.announce();
  }
  warp.current = interrupted;
  ++warp.device.changes;
}

void start_copy(Warp& warp, const Instruction& self, LaneMask lanes) {
  const Instruction& source = self.parts[0];
  const u32 bytes = self.memory.bytes;
  AsyncCopy copy{&self, lanes, addresses_of(warp, self), warp.async_copies.committed_groups,
                 {},    {}};
  LaneMask whole = 0;
  for (const int lane : Lanes{lanes}) {
    // What is not read from the source is filled with zeros.
    copy.states[lane].fill(kDefined);
    const u32 wanted = self.variant == kByCount ? static_cast<u32>(warp.row(self.in[0])[lane])
                       : has_lane(warp.predicate(self.in[0]), lane) ? 0
                                                                    : bytes;
    if (wanted >= bytes) {
      whole |= lane_bit(lane);
    } else if (wanted > 0) {
      const Span part = resolve_pointer(warp, lane, addresses_of(warp, source)[lane], wanted);
      std::memcpy(copy.data[lane].data(), part.data(), wanted);
    }
  }
  for (Request request(warp, source, whole); request.next();) {
    request.announce();
    for (const int lane : Lanes{request.lanes}) {
      std::memcpy(copy.data[lane].data(), request.bytes(lane), bytes);
      std::memcpy(copy.states[lane].data(), request.state(lane), bytes);
    }
  }
  write_destination(warp, copy, lanes, false);
  warp.async_copies.in_flight.push_back(copy);
  ++warp.block.unawaited_copies;
  warp.counters(self).async_copy_bytes += std::popcount(lanes) * bytes;
}

void commit_group(Warp& warp, const Instruction&, LaneMask lanes) {
  for (const int lane : Lanes{lanes}) ++warp.async_copies.committed_groups[lane];
}

/// Lands all copies but those of the newest committed groups. With -1, uncommitted ones as well.
void land_copies(Warp& warp, LaneMask lanes, i64 groups_to_leave, ThreadId agent) {
  AsyncCopies& copies = warp.async_copies;
  for (AsyncCopy& copy : copies.in_flight) {
    LaneMask due = 0;
    for (const int lane : Lanes{lanes & copy.lanes}) {
      if (copies.committed_groups[lane] - copy.groups[lane] > groups_to_leave)
        due |= lane_bit(lane);
    }
    write_destination(warp, copy, due, true, agent);
    copy.lanes &= ~due;
  }
  warp.block.unawaited_copies -=
      std::erase_if(copies.in_flight, [](const AsyncCopy& copy) { return copy.lanes == 0; });
}

void wait_for_groups(Warp& warp, const Instruction& self, LaneMask lanes) {
  land_copies(warp, lanes, static_cast<i32>(warp.row(self.in[0])[first_lane(lanes)]), kNoAgent);
  const AsyncCopies& copies = warp.async_copies;
  if (copies.agent != kNoAgent) warp.await_agent(lanes, copies.agent, copies.signalled);
}

/// The copies land now, but in an agent's name, so that only waiting for them orders them.
void arrive_when_landed(Warp& warp, const Instruction& self, LaneMask lanes) {
  AsyncCopies& copies = warp.async_copies;
  Timeline& timeline = warp.device.timeline;
  if (copies.agent == kNoAgent)
    copies.agent = timeline.add_agent(warp.first_thread + first_lane(lanes));
  warp.device.observers.tell(&Observer::shared_memory_opened, warp.block);
  land_copies(warp, lanes, -1, copies.agent);
  copies.signalled = timeline.tick();
  arrive_for_copies(warp, self, lanes, self.variant, copies.agent);
}

void decode_copy(Decoder& d) {
  Instruction& instruction = d.instruction;
  d.take_one({"ca", "cg"});
  const bool has_hint = d.take("L2::cache_hint");
  d.take_prefixed("L2::");
  const u64 bytes = d.peek_operand(2).literal.bits;
  if (bytes != 4 && bytes != 8 && bytes != 16) unsupported("its size must be 4, 8 or 16");
  d.address(d.take_space(), static_cast<u32>(bytes));
  instruction.memory.flags |= kWrites | kSmallCopy;
  d.address_of_part(d.take_space(), static_cast<u32>(bytes), 0);
  if (d.operands_left() > (has_hint ? 2U : 1U)) d.take_operand();
  instruction.variant = d.next_is_predicate() ? kByPredicate : kByCount;
  d.input(kB32);
  if (has_hint) d.take_operand();
  instruction.run = start_copy;
}

void decode_cp(Decoder& d) {
  Instruction& instruction = d.instruction;
  d.take_one({"async"});
  if (d.take("bulk")) return decode_bulk_copy(d);
  if (d.take("commit_group")) {
    instruction.run = commit_group;
  } else if (const auto wait = d.take_any({"wait_group", "wait_all"})) {
    *wait == 0 ? d.input(kB32) : d.add_constant_input(~u64{0});
    instruction.run = wait_for_groups;
  } else if (d.take("mbarrier")) {
    d.take_one({"arrive"});
    d.take_type();
    instruction.variant = d.take("noinc");
    d.address(d.take_space(), kMbarrierBytes);
    instruction.memory.flags |= kMbarrierUpdate;
    instruction.memory.counted_bytes = 0;
    instruction.run = arrive_when_landed;
  } else {
    decode_copy(d);
  }
}

}  // namespace

void add_async_copy_opcodes(Opcodes& opcodes) { opcodes.any["cp"] = decode_cp; }

}  // namespace sim
