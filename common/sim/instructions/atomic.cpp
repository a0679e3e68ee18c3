// atom and red.
#include <atomic>
#include <bit>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/async.hpp"
#include "sim/instructions/memory.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/undefined.hpp"
#include "sim/machine/worker.hpp"
#include "sim/program/updates.hpp"

namespace sim {
namespace {

template <class T>
T updated(const Request& request, T old, u64 operand, u64 replacement) {
  const Instruction& self = request.instruction;
  return static_cast<T>(apply_update(static_cast<Update>(self.variant), self.type, request.space,
                                     old, static_cast<T>(operand), replacement));
}

void check_definedness(const Request& request) {
  Warp& warp = request.warp;
  const Instruction& self = request.instruction;
  for (const Slot operand : self.in)
    require_defined(warp, operand, request.lanes, "goes into an atomic");
  for (const int lane : Lanes{request.not_fully_defined}) {
    if (static_cast<Update>(self.variant) != Update::Exchange && *request.state(lane) == 0) {
      report_undefined(warp, self, lane, "is updated atomically");
    }
    std::memset(request.state(lane), kDefined, self.memory.bytes);
  }
}

/// The host's stores cannot be seen, so only the pattern of new memory tells that there were none.
template <class T>
void note_stale_target(const Request& request) {
  if (sizeof(T) < sizeof(u32) || !request.region->host_can_access()) return;
  Warp& warp = request.warp;
  const bool is_stale =
      read_as<T>(request.bytes(first_lane(request.lanes))) == static_cast<T>(kStaleWord);
  if (!is_stale || static_cast<Update>(request.instruction.variant) == Update::Exchange) return;
  warp.device.report.add_note(
      warp.site(),
      "This atomic updates managed or pinned memory that seems never to have been set. CUDA does "
      "not clear new memory, and the simulator fills it with garbage. Set it before the launch.");
}

template <class T>
NoteId note_update(const Request& request) {
  if (!(request.instruction.memory.flags & kIdempotent) || !is_worth_noting(request))
    return kNoNote;
  const Row& operands = request.warp.row(request.instruction.in[0]);
  Row after;
  for (const int lane : Lanes{request.lanes}) {
    after[lane] = updated(request, read_as<T>(request.bytes(lane)), operands[lane], 0);
  }
  return note_change(request, after);
}

/// Each element of a vector is updated on its own.
template <class T>
void update(Warp& warp, const Instruction& self, LaneMask lanes) {
  const auto kind = static_cast<Update>(self.variant);
  const bool swaps = kind == Update::SwapIfEqual || kind == Update::Exchange || kind == Update::Or;
  for (Request request(warp, self, lanes); request.next();) {
    Effect effect{.note = note_update<T>(request)};
    check_definedness(request);
    if (!warp.device.checks_only_bounds) note_stale_target<T>(request);
    Worker* const worker = warp.device.worker;
    if (worker ? worker->defer(request) : warp.block.grid.delayed_writes.hold(request)) {
      request.announce(effect);
      continue;
    }
    const bool shared_with_host = request.region->host_can_access();
    // Nothing says in which order the lanes of one atomic are served.
    const bool serves_last_lane_first = warp.block.grid.turns.starts_backwards();
    for (std::size_t element = 0; element < self.out.size(); ++element) {
      for (LaneMask left = request.lanes; left != 0;) {
        const int lane = serves_last_lane_first ? 31 - std::countl_zero(left) : first_lane(left);
        left &= ~(LaneMask{1} << lane);
        const u64 operand = warp.row(self.in[element])[lane];
        const u64 replacement = warp.row(self.in.back())[lane];
        const std::atomic_ref<T> word(reinterpret_cast<T*>(request.bytes(lane))[element]);
        T old = word.load(std::memory_order_relaxed);
        T value = updated(request, old, operand, replacement);
        if (shared_with_host) {
          while (!word.compare_exchange_weak(old, value))
            value = updated(request, old, operand, replacement);
        } else {
          word.store(value, std::memory_order_relaxed);
        }
        warp.device.changes += value != old;
        effect.took_lock |= LaneMask{swaps && old == 0 && value != 0} << lane;
        warp.result(self.out[element])[lane] = old;
      }
      warp.frame->set_undefined(self.out[element], request.lanes, 0, nullptr);
    }
    request.announce(effect);
  }
}

/// exch and cas on 128 bits. Each operand has two slots.
void exchange_wide(Warp& warp, const Instruction& self, LaneMask lanes) {
  for (Request request(warp, self, lanes); request.next();) {
    request.announce();
    check_definedness(request);
    for (const int lane : Lanes{request.lanes}) {
      const auto operand = [&](std::size_t first) {
        return std::array{warp.row(self.in[first])[lane], warp.row(self.in[first + 1])[lane]};
      };
      const auto old = read_as<std::array<u64, 2>>(request.bytes(lane));
      const auto value = static_cast<Update>(self.variant) == Update::Exchange || old == operand(0)
                             ? operand(self.in.size() - 2)
                             : old;
      write_as(request.bytes(lane), value);
      warp.device.changes += value != old;
      for (std::size_t half = 0; half < 2; ++half) warp.result(self.out[half])[lane] = old[half];
    }
    for (const Slot half : self.out) warp.frame->set_undefined(half, request.lanes, 0, nullptr);
  }
}

void decode_update(Decoder& d, bool has_result) {
  Instruction& instruction = d.instruction;
  const Space space = take_memory_modifiers(d);
  const Update update_kind = take_update(d);
  instruction.variant = static_cast<u32>(update_kind);
  const auto vector = d.take_any({"v2", "v4", "v8"});
  const u32 elements = vector ? 2U << *vector : 1;
  const Type type = d.take_type();
  const bool is_wide = type.bytes > sizeof(u64);
  require_updatable(update_kind, type);
  if (is_wide) {
    instruction.run = exchange_wide;
  } else {
    with_integer({Type::Kind::Bits, type.bytes},
                 [&]<class T>(T) { instruction.run = update<std::make_unsigned_t<T>>; });
  }
  const std::size_t slots = is_wide ? 2 : elements;
  const auto require_slots = [&](std::size_t count) {
    if (count != slots) unsupported("its registers do not match its type");
  };
  if (has_result) d.outputs();
  instruction.out.resize(slots, kDiscardSlot);
  d.address(space, type.bytes * elements);
  require_slots(d.inputs(type));
  if (update_kind == Update::SwapIfEqual) require_slots(d.inputs(type));
  skip_cache_policy(d);
  instruction.memory.flags |= kWrites | kStrong | kAtomicUpdate;
  if (is_idempotent(update_kind)) instruction.memory.flags |= kIdempotent;
  instruction.taint = Taint::ByHandler;
}

}  // namespace

void decode_atom(Decoder& d) { decode_update(d, true); }

void decode_red(Decoder& d) {
  if (d.take("async")) return decode_async_store(d, true);
  decode_update(d, false);
}

}  // namespace sim
