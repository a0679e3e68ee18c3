#include "sim/timing/launch_time.hpp"

namespace sim {
namespace {

constexpr double kLeastL1Bytes = 28 << 10;  // Shared memory can take all of the storage but this.
constexpr double kLowOccupancy = 0.25;

const char* bound_by(Unit unit) {
  switch (unit) {
    case Unit::Texture:
    case Unit::L1:
      return "L1";
    case Unit::Shared:
      return "shared memory";
    case Unit::Port:
    case Unit::L2:
      return "L2";
    case Unit::Memory:
      return "memory";
    case Unit::Atomics:
      return "atomics";
    case Unit::Stall:
      return "latency";
    default:
      return "arithmetic";
  }
}

SiteId costliest_site(const Kernel& kernel, const std::vector<Demand>& lines, Unit unit) {
  const auto costliest =
      std::ranges::max_element(lines, {}, [&](const Demand& line) { return line[unit]; });
  for (const Routine& routine : kernel.routines) {
    for (const Instruction& instruction : routine.code) {
      if (instruction.line == costliest - lines.begin()) return instruction.site;
    }
  }
  return 0;
}

}  // namespace

Occupancy::Occupancy(const Launch& launch, const Model& model)
    : blocks(static_cast<double>(launch.grid.volume())),
      warps_of_block(std::ceil(static_cast<double>(launch.block.volume()) / kWarpSize)),
      blocks_of_sm(std::ceil(blocks / model.multiprocessors)),
      resident_blocks(
          std::clamp<double>(model.blocks_per_multiprocessor(*launch.kernel, launch.block.volume(),
                                                             launch.dynamic_shared_bytes),
                             1, blocks_of_sm)),
      share_of_warps(std::min(blocks / model.multiprocessors, resident_blocks) * warps_of_block *
                     kWarpSize / model.threads_per_multiprocessor),
      stack_bytes_of_block(warps_of_block * kWarpSize * launch.kernel->resources.stack_bytes) {
  const auto shared =
      static_cast<double>(launch.kernel->static_shared_bytes + launch.dynamic_shared_bytes +
                          model.reserved_shared_bytes);
  l1_bytes = kLeastL1Bytes +
             std::max(0.0, model.shared_bytes_per_multiprocessor - resident_blocks * shared);
}

LaunchTime time_of(const Launch& launch, const Occupancy& occupancy, const LaunchWork& work,
                   const GpuRates& gpu) {
  Demand total;
  for (const Demand& line : work.lines) total.add(line, 1);
  const Unit of_sm = total.busiest_of_sm(), of_gpu = total.busiest_of_gpu();
  const double on_sm = total.load_on(of_sm) / occupancy.blocks * occupancy.blocks_of_sm;
  const double on_gpu = total[of_gpu];
  const double waves = std::ceil(occupancy.blocks_of_sm / occupancy.resident_blocks);
  const double in_turn = std::max(work.longest_block, waves * work.block_cycles / occupancy.blocks +
                                                          (waves - 1) * gpu.block_turnaround);
  const double starting = occupancy.blocks / gpu.block_starts * gpu.cycles_per_ns;

  // A block's own time already has its warps getting in each other's way.
  const double with_neighbours = occupancy.resident_blocks > 1 ? on_sm : 0;
  const double cycles =
      std::max({overlapped(overlapped(in_turn, with_neighbours), on_gpu), on_sm, starting});

  Unit unit = on_gpu > on_sm ? of_gpu : of_sm;
  if (in_turn > 1.5 * std::max(on_sm, on_gpu)) unit = Unit::Stall;
  const char* bound = bound_by(unit);
  const bool leaves_sms_idle = unit <= Unit::Port && occupancy.blocks < gpu.multiprocessors / 2;
  if (leaves_sms_idle || (unit == Unit::Stall && occupancy.share_of_warps < kLowOccupancy))
    bound = "occupancy";
  if (starting == cycles) bound = "launches";
  const double spread_evenly = total.load_on(of_sm) / gpu.multiprocessors;
  return {.ns = cycles / gpu.cycles_per_ns,
          .busy_ns = std::max(spread_evenly, on_gpu) / gpu.cycles_per_ns,
          .bound = bound,
          .kernel = launch.kernel->name,
          .site = costliest_site(*launch.kernel, work.lines, unit)};
}

}  // namespace sim
