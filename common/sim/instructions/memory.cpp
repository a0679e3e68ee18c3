// Loads, stores and fences.
#include "sim/instructions/memory.hpp"

#include <algorithm>
#include <atomic>

#include "sim/decode/lanewise.hpp"
#include "sim/instructions/async.hpp"
#include "sim/instructions/families.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/undefined.hpp"

namespace sim {
namespace {

/// Host threads may be using the same memory, and then the order of accesses must really hold.
void order_against_host(const Request& request) {
  if ((request.instruction.memory.flags & kStrong) && request.region->host_can_access()) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }
}

/// Warps run in no order, so the host's caches cannot tell that the next blocks read on from here.
/// g++ drops a call that only prefetches, unless it is inlined.
[[gnu::always_inline]] inline void prefetch_after(const Request& request) {
  if (request.space != Space::Global || request.pattern != Pattern::Runs) return;
  constexpr u64 kLanesAhead = 512;
  const u64 ahead = kLanesAhead * request.instruction.memory.bytes;
  for (const std::size_t lane : {0, kWarpSize / 2}) {
    const u64 offset = request.offsets[lane] + ahead;
    if (offset < request.region->size) __builtin_prefetch(request.region->data + offset);
  }
}

/// An element that is partly defined counts as defined: the rest is probably padding.
template <class T>
void track_loaded(const Request& request, std::size_t element) {
  Warp& warp = request.warp;
  const Instruction& self = request.instruction;
  LaneMask undefined = 0;
  for (const int lane : Lanes{self.in_library ? 0 : request.not_fully_defined}) {
    if (read_as<T>(request.state(lane) + element * sizeof(T)) == 0) undefined |= lane_bit(lane);
  }
  warp.holds_undefined |= undefined != 0;
  const Instruction* origin = &self;
  if (undefined != 0) {
    const auto& stored = warp.block.stored_undefined;
    const auto found = stored.find(request.state(first_lane(undefined)) + element * sizeof(T));
    if (found != stored.end()) origin = found->second;
  }
  warp.frame->set_undefined(self.out[element], request.lanes, undefined, origin);
}

template <class T>
void load_element(const Request& request, std::size_t element, Row& out) {
  const auto [data, state, offsets] = request.content();
  const u8* const from = data + element * sizeof(T);
  const auto value_at = [from](u64 offset) { return to_bits(read_as<T>(from + offset)); };
  if (request.pattern == Pattern::Repeats) {
#pragma GCC unroll 4
    for (std::size_t first = 0; first < kWarpSize; first += kRunLanes)
      quad_at(out, first) = quad_at(out, first + 4) = Quad{} + value_at(offsets[first]);
  } else if (request.pattern == Pattern::Runs && request.instruction.memory.bytes == sizeof(T)) {
#pragma GCC unroll 4
    for (std::size_t first = 0; first < kWarpSize; first += kRunLanes) {
      const u64 start = offsets[first];
#pragma GCC ivdep
      for (std::size_t index = 0; index < kRunLanes; ++index)
        out[first + index] = value_at(start + index * sizeof(T));
    }
  } else {
    Row spare;
    Row& all = request.lanes == kAllLanes ? out : spare;
    // Whole vectors, since the next instruction stalls on a vector that was stored in pieces.
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kWarpSize; lane += 4) {
      quad_at(all, lane) = Quad{value_at(offsets[lane]), value_at(offsets[lane + 1]),
                                value_at(offsets[lane + 2]), value_at(offsets[lane + 3])};
    }
    if (request.lanes != kAllLanes) copy_lanes(out, request.lanes, spare);
  }
}

template <class T>
void load(Warp& warp, const Instruction& self, LaneMask lanes) {
  for (Request request(warp, self, lanes); request.next();) {
    prefetch_after(request);
    request.announce({.note = self.memory.is_only_tested ? note_test(request) : kNoNote});
    for (std::size_t element = 0; element < self.out.size(); ++element) {
      load_element<T>(request, element, warp.result(self.out[element]));
      if (warp.holds_undefined || request.not_fully_defined != 0) track_loaded<T>(request, element);
    }
    order_against_host(request);
  }
}

/// Every thread reads the kernel's arguments, and no check applies to a fixed place among them.
template <class T>
void load_argument(Warp& warp, const Instruction& self, LaneMask lanes) {
  const u64 value = to_bits(read_as<T>(warp.block.grid.parameters.data + self.memory.offset));
  fill_lanes(warp.result(self.out[0]), lanes, value);
}

void require_defined_store(const Request& request) {
  Warp& warp = request.warp;
  const Instruction& self = request.instruction;
  if (request.space != Space::Global || self.memory.may_copy_padding) return;
  LaneMask wholly_undefined = request.lanes;
  for (const Slot value : self.in) wholly_undefined &= warp.frame->undefined_lanes(value);
  require_defined(warp, self.in[0], wholly_undefined, "ends up in global memory");
}

/// Returns the lanes that have changed what was there.
template <class T>
LaneMask store_element(const Request& request, std::size_t element, const Row& values,
                       LaneMask undefined) {
  const auto [data, state, offsets] = request.content();
  LaneMask changed = 0;
  if (request.pattern == Pattern::Runs && request.instruction.memory.bytes == sizeof(T) &&
      undefined == 0) {
    using Run = std::array<T, kRunLanes>;
    // State that is known need not be fetched from memory.
    const bool has_state = !request.region->is_all_defined();
    std::array<T, kWarpSize> packed, old, old_state;
    for (std::size_t lane = 0; lane < kWarpSize; ++lane)
      packed[lane] = static_cast<T>(values[lane]);
    old_state.fill(kAllDefined<T>);
#pragma GCC unroll 4
    for (std::size_t first = 0; first < kWarpSize; first += kRunLanes) {
      const u64 start = offsets[first];
      std::memcpy(&old[first], data + start, sizeof(Run));
      std::memcpy(data + start, &packed[first], sizeof(Run));
      if (!has_state) continue;
      std::memcpy(&old_state[first], state + start, sizeof(Run));
      std::memset(state + start, kDefined, sizeof(Run));
    }
    return lanes_where([&](std::size_t lane) {
      return ((old[lane] ^ packed[lane]) | (old_state[lane] ^ kAllDefined<T>)) != 0;
    });
  }
  for (const int lane : Lanes{request.lanes}) {
    const u64 at = offsets[lane] + element * sizeof(T);
    const auto value = static_cast<T>(values[lane]);
    const T new_state = has_lane(undefined, lane) ? 0 : kAllDefined<T>;
    const T difference = (read_as<T>(data + at) ^ value) | (read_as<T>(state + at) ^ new_state);
    changed |= LaneMask{difference != 0} << lane;
    write_as(data + at, value);
    write_as(state + at, new_state);
  }
  return changed;
}

template <class T>
void store(Warp& warp, const Instruction& self, LaneMask lanes) {
  for (Request request(warp, self, lanes); request.next();) {
    prefetch_after(request);
    order_against_host(request);
    if (warp.holds_undefined) require_defined_store(request);
    if (warp.block.grid.delayed_writes.hold(request)) {
      request.announce();
      continue;
    }
    const NoteId note =
        is_worth_noting(request) ? note_change(request, warp.row(self.in[0])) : kNoNote;
    LaneMask changed = 0;
    for (std::size_t element = 0; element < self.in.size(); ++element) {
      const LaneMask undefined =
          self.in_library ? 0 : warp.frame->undefined_lanes(self.in[element]);
      changed |= store_element<T>(request, element, warp.row(self.in[element]),
                                  request.region->host_can_access() ? 0 : undefined);
      for (const int lane : Lanes{request.space == Space::Global ? 0 : undefined & request.lanes}) {
        warp.block.stored_undefined[request.state(lane) + element * sizeof(T)] =
            warp.frame->origins[self.in[element]];
      }
    }
    request.announce({.silent = ~changed, .note = note});
    if (request.space == Space::Local) continue;
    warp.device.changes += changed != 0;
    if (request.lanes == kAllLanes) {
      warp.last_stores.fill(&self);
    } else {
      for (const int lane : Lanes{request.lanes}) warp.last_stores[lane] = &self;
    }
  }
}

/// Calls `visit` with a zero of the type that each register is loaded or stored as.
template <class Visit>
void with_element(Type type, Visit visit) {
  if (type.bytes == 1) return type.is_signed() ? visit(i8{}) : visit(u8{});
  with_integer({type.is_signed() ? type.kind : Type::Kind::Bits, std::min<u8>(type.bytes, 8)},
               visit);
}

u32 take_access_bytes(Decoder& d) {
  const auto vector = d.take_any({"v2", "v4", "v8"});
  return d.take_type().bytes * (vector ? 2U << *vector : 1U);
}

void require_registers(const Instruction& instruction, std::size_t count) {
  if (count * std::min<u8>(instruction.type.bytes, 8) != instruction.memory.bytes) {
    unsupported("its registers do not match its type");
  }
}

void decode_ld(Decoder& d) {
  Instruction& instruction = d.instruction;
  const Space space = take_memory_modifiers(d);
  const u32 bytes = take_access_bytes(d);
  const std::size_t count = d.outputs();
  d.address(space, bytes);
  skip_cache_policy(d);
  require_registers(instruction, count);

  const MemoryAccess& access = instruction.memory;
  const u32 parameter_bytes = d.kernel().parameter_bytes;
  const bool is_argument = access.space == Space::Parameter && is_constant(access.base) &&
                           count == 1 && bytes <= parameter_bytes &&
                           access.offset <= parameter_bytes - bytes;
  instruction.reads_uniform = is_argument;
  if (!is_argument) instruction.taint = Taint::ByHandler;
  with_element(instruction.type,
               [&]<class T>(T) { instruction.run = is_argument ? load_argument<T> : load<T>; });
}

void decode_st(Decoder& d) {
  if (d.take("async")) return decode_async_store(d, false);
  Instruction& instruction = d.instruction;
  const Space space = take_memory_modifiers(d);
  d.address(space, take_access_bytes(d));
  require_registers(instruction, d.inputs(instruction.type));
  skip_cache_policy(d);
  instruction.memory.flags |= kWrites;
  instruction.taint = Taint::ByHandler;
  with_element(instruction.type,
               [&]<class T>(T) { instruction.run = store<std::make_unsigned_t<T>>; });
}

std::optional<Scope> take_scope(Decoder& d) {
  constexpr std::array kScopes{Scope::Block, Scope::Cluster, Scope::Device, Scope::Device,
                               Scope::System};
  const auto scope = d.take_any({"cta", "cluster", "gl", "gpu", "sys"});
  return scope ? std::optional(kScopes[*scope]) : std::nullopt;
}

void decode_proxy_fence(Decoder& d) {
  const bool covers_shared_memory = !d.take_starting_with({"async"}).empty() && !d.take("global");
  decode_without_effect(d);
  if (!covers_shared_memory) return;
  d.instruction.run = [](Warp& warp, const Instruction&, LaneMask lanes) {
    warp.device.observers.tell(&Observer::fenced_for_copies, warp, lanes);
  };
}

void decode_fence(Decoder& d) {
  if (d.take("proxy")) return decode_proxy_fence(d);
  Instruction& instruction = d.instruction;
  d.take_any({"sc", "acq_rel"});
  instruction.memory.acquires = !d.take("release");
  instruction.memory.releases = !d.take("acquire");
  instruction.is_memory_fence = !d.take("mbarrier_init");
  d.take_prefixed("sync_restrict");
  const std::optional<Scope> scope = take_scope(d);
  if (!scope) unsupported("it has no scope");
  instruction.memory.scope = *scope;
  instruction.run = [](Warp& warp, const Instruction& self, LaneMask lanes) {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    warp.block.grid.delayed_writes.land_those_of(warp.block);
    warp.device.observers.tell(
        &Observer::fenced, warp, lanes,
        Fence{self.memory.scope, self.memory.acquires, self.memory.releases});
  };
}

}  // namespace

Space take_memory_modifiers(Decoder& d) {
  MemoryAccess& access = d.instruction.memory;
  if (d.take("volatile")) access.flags |= kStrong | kVolatile;
  const bool both_ways = d.take("acq_rel");
  access.acquires = both_ways || d.take("acquire");
  access.releases = both_ways || d.take("release");
  access.bypasses_l1 = d.take("cg");
  // Bypassing L1 is how flags were polled before there was a memory model.
  if (d.take_any({"relaxed", "cv"}) || access.acquires || access.releases ||
      (access.bypasses_l1 && d.instruction.in_library)) {
    access.flags |= kStrong;
  }
  access.scope = take_scope(d).value_or(Scope::Device);
  if (access.scope == Scope::Block) access.flags |= kBlockScope;
  if (access.scope == Scope::Cluster) access.flags |= kClusterScope;
  d.take_any({"weak", "mmio"});
  d.take_any({"ca", "cs", "lu", "wb", "wt"});
  access.is_read_only = d.take("nc");
  d.take_prefixed("L1::");
  d.take_prefixed("L2::");
  return d.take_space();
}

void skip_cache_policy(Decoder& d) {
  if (d.operands_left() == 1) d.take_operand();
}

void add_memory_opcodes(Opcodes& opcodes) {
  opcodes.any.insert({
      {"ld", decode_ld},
      {"ldu", decode_ld},
      {"st", decode_st},
      {"atom", decode_atom},
      {"red", decode_red},
      {"fence", decode_fence},
      {"membar", decode_fence},
      {"prefetch", decode_without_effect},
      {"prefetchu", decode_without_effect},
      {"applypriority", decode_without_effect},
      {"createpolicy", decode_without_effect},
  });
}

}  // namespace sim
