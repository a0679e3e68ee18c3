// Barriers that live in shared memory, as cuda::barrier uses them.
#include <utility>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/async.hpp"
#include "sim/instructions/families.hpp"
#include "sim/machine/block.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

/// The layout is the implementation's to choose.
struct State {
  u64 phase : 1;
  u64 expected : 20;
  u64 pending : 20;
  i64 bytes : 23;
};
static_assert(sizeof(State) == kMbarrierBytes);

struct Barrier {
  State state;
  MbarrierRecord& record;
  Block& owner;

  void note_copy(Warp& warp, ThreadId agent) {
    record.current.known.raise(Clock::Level::Warp, warp_of(agent), warp.device.timeline.tick());
    owner.unawaited_copies += !std::exchange(record.current.has_copy, true);
  }

  void advance(u64 arrivals, i64 more_bytes) {
    state.pending -= arrivals;
    state.bytes += more_bytes;
    if (state.pending != 0 || state.bytes != 0) return;
    state.phase ^= 1;
    state.pending = state.expected;
    owner.unawaited_copies -= record.completed.has_copy;
    record.completed = record.current;
    record.current.has_copy = false;
  }
};

enum ArriveOption : u32 { kExpectsBytes = 1, kDrops = 2 };

LaneMask lanes_at(const Request& request, u64 offset) {
  LaneMask lanes = 0;
  for (const int lane : Lanes{request.lanes})
    lanes |= LaneMask{request.offsets[lane] == offset} << lane;
  return lanes;
}

/// Calls `visit` with each lane and its barrier. An update publishes all that its lane knows.
template <class Visit>
void for_each_barrier(Request request, Visit visit) {
  Warp& warp = request.warp;
  const u16 flags = request.instruction.memory.flags;
  if (flags & kAtomicUpdate) warp.block.grid.delayed_writes.land_those_of(warp.block);
  while (request.next()) {
    if (request.space != Space::Shared) unsupported("an mbarrier outside shared memory");
    request.announce();
    if (request.not_fully_defined != 0 && (flags & kStrong)) {
      report_undefined(warp, *warp.current, first_lane(request.not_fully_defined),
                       "is used as a barrier");
    }
    LaneMask told = flags & kAtomicUpdate ? 0 : kAllLanes;
    for (const int lane : Lanes{request.lanes}) {
      const u64 address = request.offsets[lane];
      Barrier barrier{read_as<State>(request.bytes(lane)), request.owner->mbarriers[address],
                      *request.owner};
      if (!has_lane(told, lane)) {
        const LaneMask together = lanes_at(request, address);
        told |= together;
        warp.device.observers.tell(&Observer::signalled, warp, together,
                                   barrier.record.current.known, true);
      }
      visit(lane, barrier);
      write_as(request.bytes(lane), barrier.state);
      std::memset(request.state(lane), kDefined, kMbarrierBytes);
    }
    warp.device.changes += (flags & kWrites) != 0;
  }
}

u32 input(const Warp& warp, const Instruction& self, int lane) {
  return static_cast<u32>(warp.row(self.in[0])[lane]);
}

void initialize(Warp& warp, const Instruction& self, LaneMask lanes) {
  for_each_barrier({warp, self, lanes}, [&](int lane, Barrier& barrier) {
    barrier.state = {};
    barrier.state.expected = barrier.state.pending = input(warp, self, lane);
    barrier.owner.unawaited_copies -=
        barrier.record.current.has_copy + barrier.record.completed.has_copy;
    barrier.record = {};
  });
}

/// Any later use is one of undefined memory. Earlier ones need no order: cuda::pipeline has a lane
/// invalidate what the rest of its warp has only just stopped using.
void invalidate(Warp& warp, const Instruction& self, LaneMask lanes) {
  for (Request request(warp, self, lanes); request.next();) {
    request.announce();
    for (const int lane : Lanes{request.lanes}) std::memset(request.state(lane), 0, kMbarrierBytes);
  }
}

/// The token of an arrival is the parity of its phase, with the pending count above it.
void arrive(Warp& warp, const Instruction& self, LaneMask lanes) {
  for_each_barrier({warp, self, lanes}, [&](int lane, Barrier& barrier) {
    const u32 amount = input(warp, self, lane);
    const bool expects = (self.variant & kExpectsBytes) != 0;
    warp.result(self.out[0])[lane] = barrier.state.pending << 1 | barrier.state.phase;
    if (self.variant & kDrops) barrier.state.expected -= expects ? 1 : amount;
    barrier.advance(expects ? 1 : amount, expects ? amount : 0);
  });
}

template <i64 kSign>
void change_bytes(Warp& warp, const Instruction& self, LaneMask lanes) {
  for_each_barrier({warp, self, lanes}, [&](int lane, Barrier& barrier) {
    barrier.advance(0, kSign * input(warp, self, lane));
  });
}

void test(Warp& warp, const Instruction& self, LaneMask lanes) {
  LaneMask over = 0;
  // Neighbouring lanes mostly wait for the same barrier, and acquire it together.
  const MbarrierRecord* acquired = nullptr;
  LaneMask acquiring = 0;
  const auto acquire = [&] {
    if (acquiring == 0) return;
    warp.device.observers.tell(&Observer::awaited, warp, acquiring, acquired->completed.known);
    acquiring = 0;
  };
  for_each_barrier({warp, self, lanes}, [&](int lane, Barrier& barrier) {
    if (barrier.state.phase == input(warp, self, lane) % 2) {
      auto& awaited = warp.device.idle.barrier;
      if (!awaited.lacks_only_bytes() ||
          warp_of(awaited.thread.value_or(0)) == warp_of(warp.first_thread))
        awaited = {warp.first_thread + lane, warp.site(), barrier.state.pending,
                   barrier.state.bytes};
      return;
    }
    over |= lane_bit(lane);
    if (acquired != &barrier.record) acquire();
    acquired = &barrier.record;
    acquiring |= lane_bit(lane);
    barrier.owner.unawaited_copies -= std::exchange(barrier.record.completed.has_copy, false);
  });
  acquire();
  if (over == lanes) warp.device.idle.barrier = {};
  warp.frame->set_predicate(self.out[0], lanes, over);
}

void decode_mbarrier(Decoder& d) {
  enum Action : u32 {
    kInit,
    kInvalidate,
    kArrive,
    kArriveAndDrop,
    kTest,
    kTry,
    kExpect,
    kComplete
  };
  Instruction& instruction = d.instruction;
  if (d.take("pending_count")) {
    d.take_type();
    return lanewise(d, [](u64 token) { return token >> 1; });
  }
  const u32 action = d.take_one({"init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait",
                                 "expect_tx", "complete_tx"});
  d.take_any({"acquire", "release", "relaxed"});
  d.take_any({"cta", "cluster"});
  d.take_any({"noComplete", "parity"});
  const Space space = d.take_space();
  d.take_type();
  if (action >= kArrive && action <= kTry) d.output();
  d.address(space, kMbarrierBytes);
  instruction.memory.counted_bytes = 0;
  d.operands_left() > 0 ? d.input(kB32) : d.add_constant_input(1);

  if (action == kInit) {
    instruction.memory.flags |= kWrites;
    instruction.run = initialize;
  } else if (action == kInvalidate) {
    instruction.memory.flags |= kWrites | kStrong;
    instruction.run = invalidate;
  } else if (action == kTest || action == kTry) {
    if (d.operands_left() > 0) d.take_operand();  // How long to wait at most.
    instruction.memory.flags |= kStrong;
    instruction.run = test;
  } else {
    instruction.memory.flags |= kMbarrierUpdate;
    if (d.take("expect_tx")) instruction.variant |= kExpectsBytes;
    if (action == kArriveAndDrop) instruction.variant |= kDrops;
    instruction.run = action == kExpect     ? change_bytes<1>
                      : action == kComplete ? change_bytes<-1>
                                            : arrive;
  }
}

/// Calls `visit` with the barrier at a shared address, for one thread.
template <class Visit>
void with_barrier_at(Warp& warp, int lane, u64 address, Visit visit) {
  const Instruction access =
      implied_access(*warp.current, Space::Shared, kMbarrierBytes, kMbarrierUpdate);
  Row addresses{};
  addresses[lane] = address;
  for_each_barrier({warp, access, lane_bit(lane), addresses, false},
                   [&](int, Barrier& barrier) { visit(barrier); });
}

}  // namespace

void arrive_for_copies(Warp& warp, const Instruction& instruction, LaneMask lanes, u32 arrivals,
                       ThreadId agent) {
  const MbarrierRecord* noted = nullptr;
  for_each_barrier({warp, instruction, lanes}, [&](int, Barrier& barrier) {
    if (std::exchange(noted, &barrier.record) != &barrier.record) barrier.note_copy(warp, agent);
    barrier.advance(arrivals, 0);
  });
}

ThreadId agent_of_mbarrier(Warp& warp, int lane, u64 address) {
  ThreadId agent = kNoAgent;
  with_barrier_at(warp, lane, address, [&](Barrier& barrier) {
    if (barrier.record.agent == kNoAgent)
      barrier.record.agent = warp.device.timeline.add_agent(warp.first_thread + lane);
    agent = barrier.record.agent;
  });
  return agent;
}

void complete_bytes(Warp& warp, int lane, u64 address, u64 bytes) {
  with_barrier_at(warp, lane, address, [&](Barrier& barrier) {
    barrier.note_copy(warp, barrier.record.agent);
    barrier.advance(0, -static_cast<i64>(bytes));
  });
}

void add_mbarrier_opcodes(Opcodes& opcodes) { opcodes.any["mbarrier"] = decode_mbarrier; }

}  // namespace sim
