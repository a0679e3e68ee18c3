#include "sim/machine/request.hpp"

#include "ptx/rows.hpp"
#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/undefined.hpp"
#include "sim/machine/worker.hpp"

namespace sim {
namespace {

constexpr const char* kRankCure =
    "The rank given to map_shared_rank must be below the cluster's size, which is 1 unless the "
    "kernel or its launch sets one. Blocks outside the cluster can be handed only pointers to "
    "global memory.";

/// Has its top bit set exactly if the offset is below zero or above `last`.
constexpr u64 outside_bit(u64 offset, u64 last) { return offset | (last - offset); }

/// The lanes in which any of `words` words of state is not plainly defined.
template <class Word>
LaneMask irregular_lanes(const Request& request, u32 words) {
  LaneMask result = 0;
  for (u32 word = 0; word < words; ++word) {
    const u8* state = request.region->state.data() + word * sizeof(Word);
    const auto difference = [&](std::size_t lane) {
      return static_cast<Word>(read_as<Word>(state + request.offsets[lane]) ^ kAllDefined<Word>);
    };
    Word any = 0;
#pragma GCC unroll 32
    for (std::size_t lane = 0; lane < kWarpSize; ++lane) any |= difference(lane);
    if (any != 0) result |= lanes_where([&](std::size_t lane) { return difference(lane) != 0; });
  }
  return result & request.lanes;
}

/// For a request that is not scattered.
bool is_all_defined(const Request& request) {
  const u64 bytes = group_bytes(request.pattern, request.instruction.memory.bytes);
  const u8* const state = request.region->state.data();
  const auto differs = [&]<class Word>(Word, u64 at) {
    Word difference = 0;
#pragma GCC unroll 4
    for (std::size_t first = 0; first < kWarpSize; first += kRunLanes)
      difference |= read_as<Word>(state + request.offsets[first] + at) ^ kAllDefined<Word>;
    return difference != 0;
  };
  if (bytes == sizeof(u32)) return !differs(u32{}, 0);
  if (bytes < sizeof(u32)) return !differs(u8{}, 0) && !differs(u8{}, bytes - 1);
  for (u64 at = 0; at < bytes; at += sizeof(u64)) {
    if (differs(u64{}, at)) return false;
  }
  return true;
}

}  // namespace

u64 Window::start(Space space, const Warp& warp, int lane) {
  if (space == Space::Shared) return start(space, warp.block.serial);
  if (space == Space::Local) return start(space, warp.first_thread + lane);
  return space == Space::Parameter ? start(space, warp.block.grid.id) : 0;
}

Block* ClusterAddress::owner(const Warp& warp, u64 address, bool generic) {
  std::deque<Block>& blocks = warp.block.cluster.blocks;
  if (generic && Window::space_of(address) != Space::Shared) return nullptr;
  const u32 window =
      static_cast<u32>((generic ? address : address & low_bits(32)) >> Window::kOffsetBits);
  if (!generic && window == 0) return &warp.block;
  const u32 rank = window - (generic ? blocks.front().serial : 1);
  return rank < blocks.size() ? &blocks[rank] : nullptr;
}

Instruction implied_access(const Instruction& instruction, Space space, u32 bytes, u16 flags) {
  Instruction access;
  access.line = instruction.line;
  access.memory.space = space;
  access.memory.bytes = static_cast<u8>(bytes);
  access.memory.flags = flags;
  return access;
}

Row addresses_of(const Warp& warp, const Instruction& instruction) {
  const MemoryAccess& access = instruction.memory;
  const Row& base = warp.row(access.base);
  const bool narrow = access.space == Space::Shared || access.space == Space::Local;
  const u64 width = low_bits(narrow ? 32 : 64);
  const u64 offset = access.offset;
  Row addresses;
  set_all_lanes(addresses, [&](std::size_t lane) { return (base[lane] + offset) & width; });
  return addresses;
}

Request::Request(Warp& warp, const Instruction& instruction, LaneMask lanes)
    : warp(warp),
      instruction(instruction),
      addresses(addresses_of(warp, instruction)),
      remaining_(lanes) {
  if (warp.holds_undefined)
    require_defined(warp, instruction.memory.base, lanes, "is used as an address");
}

Request::Request(Warp& warp, const Instruction& instruction, LaneMask lanes, const Row& addresses,
                 bool counted)
    : warp(warp),
      instruction(instruction),
      is_counted(counted),
      addresses(addresses),
      remaining_(lanes) {}

bool Request::next() {
  if (remaining_ == 0) return false;
  choose_region();
  remaining_ &= ~lanes;
  if (space == Space::Global && warp.device.rehearses) {
    stage_rehearsal();
    return true;
  }
  DelayedWrites& delayed = warp.block.grid.delayed_writes;
  if (instruction.memory.releases) delayed.land_those_of(warp.block);
  if (space == Space::Global) {
    global_lanes |= lanes;
    delayed.land_before(*this);
  }
  content_ = region;
  content_offsets_ = &offsets;
  if (region->buffer) {
    warp.device.require_exact_run();
    const TestBuffer& buffer = *region->buffer;
    if (buffer.is_read_only && buffer.compute) {
      stage_content();
      return true;
    }
    for (const int lane : Lanes{buffer.compute ? lanes : 0})
      region->materialize(offsets[lane], instruction.memory.bytes);
  }
  const bool may_undefine = warp.holds_undefined || agent != kNoAgent;
  if (may_undefine && (instruction.memory.flags & kWrites)) region->note_undefined();
  inspect_state();
  if (not_fully_defined != 0 && space == Space::Global && !instruction.memory.only_writes()) {
    warp.device.observers.tell(&Observer::reading_unwritten, *this);
    inspect_state();
  }
  must_be_silent_ = 0;
  if (space == Space::Global && warp.device.worker)
    must_be_silent_ = warp.device.worker->claim(*this);
  return true;
}

void Request::announce(const Effect& effect) const {
  if ((must_be_silent_ & ~effect.silent) != 0) throw Misspeculation{};
  const MemoryAccess& access = instruction.memory;
  // A loop that only counts waits for nobody. It keeps its turn, and so gets to its end in a
  // ration.
  const bool reads = !(access.flags & kWrites) ||
                     (access.flags & (kAtomicUpdate | kResultUnused)) == kAtomicUpdate;
  if ((access.flags & kStrong) && reads && (space == Space::Shared || space == Space::Global)) {
    u64 polled = 0;
    for (const int lane : Lanes{lanes}) polled = mix(polled, addresses[lane]);
    warp.note_poll(polled, region->host_can_access());
  }
  warp.device.observers.tell(&Observer::accessed, *this, effect);
}

/// Takes the lanes that point into the same block of the cluster as this one, if it does.
bool Request::enter_cluster(int lane) {
  if (space != Space::Shared && space != Space::Generic) return false;
  Block* named = ClusterAddress::owner(warp, addresses[lane], space == Space::Generic);
  if (!named) return false;
  const u64 window = addresses[lane] >> Window::kOffsetBits;
  lanes = 0;
  for (const int other : Lanes{remaining_}) {
    if (addresses[other] >> Window::kOffsetBits != window) continue;
    lanes |= lane_bit(other);
    addresses[other] &= Window::kOffsetMask;
  }
  space = Space::Shared;
  owner = named;
  return true;
}

/// Turns the generic addresses that lie in the same window as this lane's into plain ones.
void Request::enter_window(int lane) {
  space = Window::space_of(addresses[lane]);
  if (space == Space::Global) return;
  lanes = 0;
  for (const int other : Lanes{remaining_}) {
    if (Window::space_of(addresses[other]) != space) continue;
    lanes |= lane_bit(other);
    addresses[other] -= Window::start(space, warp, other);
    // Just below the window is an index out of bounds; further away is somebody else's.
    if (addresses[other] + Window::kOffsetMask / 2 > Window::kOffsetMask) {
      fail(FindingKind::OutOfBounds, other,
           text(action(), space == Space::Shared
                              ? " in the shared memory of a block outside its cluster."
                              : " in the private memory of another thread."),
           space == Space::Shared && warp.block.grid.launch.kernel->architecture >= 90
               ? kRankCure
               : kPrivatePointerCure);
    }
  }
}

void Request::choose_region() {
  const int first = first_lane(remaining_);
  space = instruction.memory.space;
  lanes = remaining_;
  owner = nullptr;
  const bool is_in_cluster = warp.block.in_cluster && enter_cluster(first);
  if (!is_in_cluster && space == Space::Generic) enter_window(first);
  const LaneMask candidates = lanes;

  if (space == Space::Global && warp.device.rehearses) return;
  if (space == Space::Global || space == Space::Constant) {
    region = warp.block.grid.region_at(addresses[first]);
    if (!region) fail_outside(first);
    take_lanes(region->base, region->size);
    if (!has_lane(lanes, first)) fail_outside(first);
    if (region->kind == Region::Kind::Constant && (instruction.memory.flags & kWrites)) {
      fail(FindingKind::OutOfBounds, first,
           text(action(), " in constant memory, which is read-only."),
           "Only the host sets a __constant__ variable, with cudaMemcpyToSymbol. One that kernels "
           "write must be __device__.");
    }
    return;
  }
  region = &warp.stacks;
  if (space == Space::Shared) {
    if (!owner) owner = &warp.block;
    region = &owner->shared;
  }
  if (space == Space::Parameter) region = &warp.block.grid.parameters;
  take_lanes(0, space == Space::Local ? warp.frame->local_end() : region->size);
  if (lanes != candidates) fail_outside(first_lane(candidates & ~lanes));
  if (space == Space::Local) {
    const auto stride = static_cast<u32>(warp.stack_stride);
    set_all_lanes(offsets, [&](std::size_t lane) { return offsets[lane] + lane * stride; });
    pattern = Pattern::Scattered;
  }
}

/// Narrows `lanes` to those that lie inside a stretch of addresses, and checks their alignment.
void Request::take_lanes(u64 start, u64 size) {
  const u64 bytes = instruction.memory.bytes;
  if (size < bytes) {
    lanes = 0;
    return;
  }
  const u64 last = size - bytes;
  set_all_lanes(offsets, [&](std::size_t lane) { return addresses[lane] - start; });
  pattern = lanes == kAllLanes ? pattern_of(addresses, bytes) : Pattern::Scattered;
  if (pattern != Pattern::Scattered) {
    const u64 last_start = size - group_bytes(pattern, bytes);
    u64 outside = last_start, all_bits = 0;
#pragma GCC unroll 4
    for (std::size_t first = 0; first < kWarpSize; first += kRunLanes) {
      outside |= outside_bit(offsets[first], last_start);
      all_bits |= addresses[first];
    }
    if (static_cast<i64>(outside) >= 0 && (all_bits & (bytes - 1)) == 0) return;
    pattern = Pattern::Scattered;
  }
  take_scattered_lanes(start, last);
}

void Request::take_scattered_lanes(u64 start, u64 last) {
  const u64 bytes = instruction.memory.bytes;
  const auto fill_idle_lanes = [&] {
    if (lanes != kAllLanes && lanes != 0) fill_lanes(offsets, ~lanes, offsets[first_lane(lanes)]);
  };
  fill_idle_lanes();
  const u64 outside =
      bits_of_any_lane([&](std::size_t lane) { return outside_bit(offsets[lane], last); });
  if (static_cast<i64>(outside) < 0) {
    lanes &= lanes_where([&](std::size_t lane) { return offsets[lane] <= last; });
    fill_idle_lanes();
  }
  const u64 all_bits = start | bits_of_any_lane([&](std::size_t lane) { return offsets[lane]; });
  if ((all_bits & (bytes - 1)) == 0) return;
  for (const int lane : Lanes{lanes}) {
    if (addresses[lane] % bytes == 0) continue;
    fail(FindingKind::Misaligned, lane,
         text(action(), " at an address that is not a multiple of ", bytes, ": ", describe(lane),
              "."));
  }
}

void Request::inspect_state() {
  not_fully_defined = 0;
  if (region->is_all_defined()) return;
  const u32 bytes = instruction.memory.bytes;
  const bool has_guards = space == Space::Shared || !region->guards.empty();
  const bool is_store = instruction.memory.only_writes();
  if ((is_store && !has_guards) || (pattern != Pattern::Scattered && is_all_defined(*this))) return;
  not_fully_defined = bytes >= 8   ? irregular_lanes<u64>(*this, bytes / 8)
                      : bytes == 4 ? irregular_lanes<u32>(*this, 1)
                                   : irregular_lanes<u8>(*this, bytes);
  if (!has_guards) return;
  for (const int lane : Lanes{not_fully_defined}) {
    u8 flags = 0;
    for (u32 index = 0; index < bytes; ++index) flags |= state(lane)[index];
    if (flags & kGuarded) fail_in_guard(lane);
  }
}

Span resolve_pointer(Warp& warp, int lane, u64 address, u64 bytes) {
  warp.device.require_exact_run();
  const Space space = Window::space_of(address);
  u64 offset = address - Window::start(space, warp, lane);
  Region* region = space == Space::Shared ? &warp.block.shared : &warp.block.grid.parameters;
  if (space == Space::Global) {
    region = warp.device.memory.find(address);
    if (region) offset -= region->base;
  } else if (space == Space::Local) {
    region = &warp.stacks;
  }
  const u64 size = space == Space::Local ? warp.frame->local_end() : region ? region->size : 0;
  if (!region || offset > size || bytes > size - offset) {
    warp.fail(FindingKind::OutOfBounds, lane,
              text("This call is given the pointer ", Hex{address}, ", which does not lead to ",
                   bytes, " bytes of memory that the thread can access."));
  }
  region->materialize(offset, bytes);
  return {region, offset + (space == Space::Local ? lane * warp.stack_stride : 0), size - offset};
}

}  // namespace sim
