#include "sim/timing/block_clock.hpp"

#include <utility>

#include "sim/program/updates.hpp"

namespace sim {
namespace {

constexpr u64 kLocalWindow = u64{1} << 60;
constexpr u32 kLongestSleepNs = 1'000'000;

/// The most lanes that have the same address.
u32 most_at_one_address(const Request& request) {
  std::array<u64, kWarpSize> offsets;
  auto* end = offsets.begin();
  for (const int lane : Lanes{request.lanes}) *end++ = request.offsets[lane];
  std::sort(offsets.begin(), end);
  u32 most = 1;
  for (const auto* at = offsets.begin(); at + most < end; ++at) {
    while (at + most < end && at[most] == *at) ++most;
  }
  return most;
}

/// The words of a warp's threads lie side by side, so that a variable takes one cache line.
Row interleaved_addresses(const Request& request) {
  const u64 start = kLocalWindow + (u64{request.warp.first_thread % kMaxBlockThreads} << 20);
  Row addresses{};
  for (const int lane : Lanes{request.lanes}) {
    const u64 bytes = std::max<u64>(request.instruction.memory.bytes, sizeof(u32));
    addresses[lane] = start + (request.addresses[lane] / bytes * kWarpSize + lane) * bytes;
  }
  return addresses;
}

}  // namespace

double BlockClock::Groups::await(i64 left) {
  if (left < 0) return latest;
  double time = 0;
  for (; std::cmp_greater(committed.size(), left); committed.pop_front()) time = committed.front();
  return time;
}

void BlockClock::begin_launch(const Launch& launch) {
  kernel_ = launch.kernel;
  warps_of_block_ = static_cast<u32>(round_up(launch.block.volume(), kWarpSize) / kWarpSize);
  phases_.resize(launch.cluster().volume());
  warps_.resize(phases_.size() * warps_of_block_);

  double spilled_bytes = kernel_->resources.stack_bytes;
  for (const Routine& routine : kernel_->routines)
    spilled_bytes -= std::max(routine.stack_bytes * (&routine != &kernel_->routines.front()),
                              routine.frame_bytes - routine.arrays_start);
  // ptxas spills the values that are used least, so a few cost far less than their share.
  const double words = std::max(0.0, spilled_bytes / sizeof(u32));
  spills_per_slot_ = words == 0 ? 0 : std::pow(words / (words + kernel_->resources.registers), 2);
}

void BlockClock::begin_cluster(u64 number) {
  for (WarpClock& clock : warps_) {
    std::deque<std::vector<double>> frames = std::move(clock.frames);
    for (std::vector<double>& ready : frames) std::ranges::fill(ready, 0);
    clock = {};
    clock.frames = std::move(frames);
  }
  std::ranges::fill(phases_, Phase{});
  lines_.assign(kernel_->lines.size(), {});
  arrivals_.clear();
  ++cluster_serial_;
  for (std::size_t block = 0; block < phases_.size(); ++block) traffic_.begin_block(number);
}

void BlockClock::enter_frame(WarpClock& clock, const Frame& frame) {
  const auto [costs, is_new] = costs_.try_emplace(frame.routine);
  if (is_new) costs->second = costs_of(*frame.routine, *kernel_, gpu_);
  if (clock.frames.size() <= frame.depth) clock.frames.resize(frame.depth + 1);
  std::vector<double>& ready = clock.frames[frame.depth];
  ready.resize(std::max<std::size_t>(ready.size(), frame.routine->slot_count));
  clock.ready = ready.data();
  clock.routine = frame.routine;
  clock.costs = costs->second.data();
  clock.depth = frame.depth;
}

void BlockClock::charge(const Warp& warp, u32 line, Unit unit, double cycles) {
  lines_[line][unit] += cycles;
  phases_[warp.block.rank].demand[unit] += cycles;
}

void BlockClock::executing(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  WarpClock& clock = clock_of(warp);
  const Frame& frame = *warp.frame;
  if (clock.routine != frame.routine || clock.depth != frame.depth) enter_frame(clock, frame);
  const Cost& cost = clock.costs[&instruction - frame.routine->code.data()];
  clock.cost = &cost;
  clock.requests = 0;

  double start = clock.floor;
  const auto wait_for = [&](Slot slot) {
    if (!is_constant(slot)) start = std::max(start, clock.ready[slot]);
  };
  std::ranges::for_each(instruction.in, wait_for);
  wait_for(instruction.guard);
  wait_for(instruction.memory.base);
  clock.start = start;
  for (const Slot slot : instruction.out) clock.ready[slot] = start + cost.latency;
  if (cost.slots == 0) return;

  if (start > clock.now) lines_[instruction.line][Unit::Stall] += start - clock.now;
  // A warp has only its scheduler's quarter of an arithmetic unit.
  const bool is_split = cost.unit <= Unit::Tensor && cost.role != Role::StartProduct;
  clock.now = std::max(clock.now, start) +
              std::max<double>(cost.slots, is_split ? kIssuedPerCycle * cost.unit_cycles : 0);
  charge(warp, instruction.line, Unit::Issue, cost.slots / kIssuedPerCycle);
  if (lanes != 0) charge(warp, instruction.line, cost.unit, cost.unit_cycles);
  if (spills_per_slot_ > 0) {
    const double spills = spills_per_slot_ * cost.slots;
    charge(warp, instruction.line, Unit::L1, spills / gpu_.wavefronts);
    charge(warp, instruction.line, Unit::Port, spills / 2 * sizeof(Row) / 2 / gpu_.port_bytes);
  }
  if (cost.role != Role::Plain) play_role(warp, instruction, clock, lanes);
}

void BlockClock::play_role(Warp& warp, const Instruction& instruction, WarpClock& clock,
                           LaneMask lanes) {
  const Cost& cost = *clock.cost;
  if (lanes == 0) return clock.advance_to(clock.now);
  const auto groups_left = [&] {
    return static_cast<i32>(warp.row(instruction.in[0])[first_lane(lanes)]);
  };
  switch (cost.role) {
    case Role::Sleep: {
      const auto asked = static_cast<u32>(warp.row(instruction.in[0])[first_lane(lanes)]);
      const double cycles = std::min(asked, kLongestSleepNs) * gpu_.cycles_per_ns;
      lines_[instruction.line][Unit::Stall] += cycles;
      return clock.advance_to(clock.now + cycles);
    }
    case Role::CommitCopies:
      return clock.copies.commit();
    case Role::AwaitCopies:
      return clock.advance_to(clock.copies.await(groups_left()));
    case Role::StartProduct:
      charge(warp, instruction.line, Unit::Shared, cost.shared_cycles);
      clock.products.latest = std::max(clock.products.latest, clock.now + gpu_.shared_latency) +
                              kIssuedPerCycle * cost.unit_cycles;
      return;
    case Role::CommitProducts:
      return clock.products.commit();
    case Role::AwaitProducts:
      return clock.advance_to(clock.products.await(groups_left()));
    default:
      clock.advance_to(clock.now + cost.latency);
  }
}

/// The L1 cache has the same banks as shared memory.
double BlockClock::wavefronts_of(const Request& request, const Row& addresses, u32 bytes) {
  const bool writes = (request.instruction.memory.flags & kWrites) != 0;
  Traffic& counted = writes ? scratch_.shared_stores : scratch_.shared_loads;
  counted = {};
  count_wavefronts(scratch_, addresses, request.lanes, bytes, writes);
  return static_cast<double>(counted.cost);
}

/// Returns the cycles for which it keeps shared memory busy.
double BlockClock::serve_shared(const Request& request, WarpClock& clock) {
  const Instruction& current = *request.warp.current;
  const MemoryAccess& access = request.instruction.memory;
  const bool is_mbarrier =
      current.opcode == "mbarrier" || (!(access.flags & kAsync) && (access.flags & kAtomicUpdate) &&
                                       current.opcode != "atom" && current.opcode != "red");
  if (is_mbarrier) {
    clock.mbarrier =
        u64{request.owner->rank + 1} << 32 | request.offsets[first_lane(request.lanes)];
    double& arrival = arrivals_[clock.mbarrier];
    if (access.flags & kAtomicUpdate)
      arrival = std::max({arrival, clock.now, current.opcode == "cp" ? clock.copies.latest : 0});
    return 0;
  }
  if (!request.is_counted && !(access.flags & kAsync)) return 0;  // A copy has only begun.
  if (access.counted_bytes == 0 && !(access.flags & (kAsync | kAtomicUpdate))) return 0;
  double wavefronts =
      wavefronts_of(request, request.offsets, std::max(access.bytes, access.counted_bytes));
  if (access.flags & kAtomicUpdate && !(access.flags & kAsync)) {
    const bool counts_lanes = static_cast<Update>(current.variant) == Update::Add &&
                              current.type.is_integer() && is_constant(current.in[0]);
    const u32 depth = counts_lanes ? 1 : most_at_one_address(request);
    // Anything but a 32-bit integer takes a loop of loads and compare-and-swaps.
    const bool is_native = current.type.is_integer() && access.bytes == sizeof(u32);
    wavefronts = (wavefronts + depth - 1) * (is_native ? 1 : 4);
  }
  if (request.owner != &request.warp.block) {
    charge(request.warp, current.line, Unit::Port,
           std::popcount(request.lanes) * access.bytes / gpu_.port_bytes);
  }
  return wavefronts / gpu_.wavefronts;
}

GlobalTraffic::Service BlockClock::serve_global(const Request& request, WarpClock& clock) {
  const Instruction& current = *request.warp.current;
  const MemoryAccess& access = request.instruction.memory;
  const bool is_local = request.space == Space::Local;
  const bool is_atomic = (access.flags & kAtomicUpdate) != 0;
  const Row& addresses = is_local ? interleaved_addresses(request) : request.addresses;
  Demand demand;
  const GlobalTraffic::Service service =
      traffic_.serve({.addresses = addresses,
                      .lanes = request.lanes,
                      .region = is_local ? nullptr : request.region,
                      .line = current.line,
                      .block = cluster_serial_,
                      .writes = (access.flags & kWrites) != 0,
                      .is_atomic = is_atomic && !is_local,
                      .uses_l1 = !(access.flags & (kStrong | kAsync)) && !access.bypasses_l1 &&
                                 !(current.opcode == "cp" && has_modifier(current, "cg")),
                      .is_aggregated = is_atomic && current.type.is_integer()},
                     clock.lines_touched, demand);
  if (clock.cost->unit == Unit::Texture) {
    // Four texels are filtered at once, and a volume needs eight.
    if (clock.requests == 4) demand[Unit::Texture] = clock.cost->unit_cycles;
  } else if (!(access.flags & kAsync)) {
    demand[Unit::L1] = std::max(service.lines / gpu_.l1_lines,
                                wavefronts_of(request, addresses, access.bytes) / gpu_.wavefronts);
    clock.now += demand[Unit::L1] - 1;
  }
  lines_[current.line].add(demand, 1);
  phases_[request.warp.block.rank].demand.add(demand, 1);
  return service;
}

u32 BlockClock::accessed(const Request& request) {
  const Warp& warp = request.warp;
  WarpClock& clock = clock_of(warp);
  // A cp.async lands while its warp is at another instruction.
  const Instruction& current = *warp.current;
  const MemoryAccess& access = request.instruction.memory;
  const bool is_shared = request.space == Space::Shared;
  if (!clock.cost || (clock.cost->slots == 0 && !is_shared)) return 0;

  GlobalTraffic::Service service{gpu_.shared_latency};
  if (is_shared) {
    const double busy = serve_shared(request, clock);
    charge(warp, current.line, Unit::Shared, busy);
    service.latency = (request.owner == &warp.block ? gpu_.shared_latency : gpu_.l2_latency) + busy;
    if (!(access.flags & kAsync)) clock.now += std::max(0.0, busy - 1);
  } else if (request.space == Space::Constant || request.space == Space::Parameter) {
    const u32 turns = coverage_of(request.addresses, request.lanes).addresses;
    if (turns > 1) charge(warp, current.line, Unit::L1, 2 * turns / gpu_.wavefronts);
  } else {
    service = serve_global(request, clock);
  }
  ++clock.requests;

  double& last_store = is_shared ? clock.last_shared_store : clock.last_global_store;
  const bool may_pass_stores =
      access.is_read_only || request.space == Space::Constant || clock.cost->unit == Unit::Texture;
  const double start = may_pass_stores ? clock.start : std::max(clock.start, last_store);
  if (current.opcode == "cp") {
    if (!is_shared)
      clock.copies.latest = std::max(clock.copies.latest, clock.now + service.latency);
    return service.lines;
  }
  if ((access.flags & kWrites) && request.space != Space::Local) last_store = start;
  for (const Slot slot : current.out)
    clock.ready[slot] = std::max(clock.ready[slot], start + service.latency);
  return service.lines;
}

double BlockClock::end_phase(u32 rank, double times) {
  Phase& phase = phases_[rank];
  double end = phase.start;
  for (u32 warp = 0; warp < warps_of_block_; ++warp)
    end = std::max(end, warps_[rank * warps_of_block_ + warp].now);
  const double busy = times * phase.demand.load_on(phase.demand.busiest_of_sm());
  phase = {phase.start + std::max(end - phase.start, busy), {}};
  return phase.start;
}

void BlockClock::block_met(const Block& block) {
  const double time = end_phase(block.rank, 1) + gpu_.barrier_latency;
  for (const Warp& warp : block.warps) clock_of(warp).advance_to(time);
}

void BlockClock::signalled(const Warp& warp) {
  double& arrival = arrivals_[0];
  const std::string_view opcode = warp.current->opcode;
  if (opcode == "bar" || opcode == "barrier") arrival = std::max(arrival, clock_of(warp).now);
}

void BlockClock::awaited(const Warp& warp) {
  WarpClock& clock = clock_of(warp);
  const std::string_view opcode = warp.current->opcode;
  if (opcode == "mbarrier") {
    clock.advance_to(arrivals_[clock.mbarrier] + gpu_.barrier_latency);
  } else if (opcode == "bar" || opcode == "barrier") {
    const bool is_of_cluster = warp.block.in_cluster && has_modifier(*warp.current, "cluster");
    clock.advance_to(arrivals_[0] + (is_of_cluster ? gpu_.l2_latency : gpu_.barrier_latency));
  }
}

double BlockClock::finish(double times) {
  double end = 0;
  for (u32 rank = 0; rank < phases_.size(); ++rank) end = std::max(end, end_phase(rank, times));
  return end;
}

}  // namespace sim
