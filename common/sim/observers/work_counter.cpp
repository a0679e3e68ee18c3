#include "sim/observers/work_counter.hpp"

#include "sim/machine/block.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

void count_page_faults(Counters& counters, const Request& request) {
  for (const int lane : Lanes{request.lanes}) {
    auto on_device = request.region->page_on_device[request.offsets[lane] / Region::kPageBytes];
    counters.page_faults += !on_device;
    on_device = true;
  }
}

}  // namespace

void WorkCounter::executing(Warp&, const Instruction& instruction, LaneMask path, LaneMask lanes) {
  Counters& counters = *instruction.counters;
  ++counters.instructions;
  counters.active_lanes += path == kAllLanes ? kWarpSize : std::popcount(path);
  if (instruction.float_operations != 0) {
    counters.float_operations +=
        instruction.float_operations * (lanes == kAllLanes ? kWarpSize : std::popcount(lanes));
  }
}

void WorkCounter::accessed(const Request& request, const Effect&) {
  if (!request.is_counted) return;
  const MemoryAccess& access = request.instruction.memory;
  Counters& counters = *request.instruction.counters;
  const Block& block = request.warp.block;
  const LaneMask lanes = request.lanes;
  const bool writes = (access.flags & kWrites) != 0;
  const bool atomic = (access.flags & kAtomicUpdate) != 0;

  if (request.owner && request.owner != &block) {
    counters.remote_shared_accesses += std::popcount(lanes);
  }
  if (request.space == Space::Global) {
    if (request.region->kind == Region::Kind::Managed) count_page_faults(counters, request);
  } else if (request.space == Space::Shared && atomic) {
    ++counters.shared_atomic_requests;
    counters.shared_atomics += std::popcount(lanes);
  } else if (request.space == Space::Shared && access.counted_bytes != 0) {
    count_wavefronts(counters, request.addresses, lanes, access.counted_bytes, writes);
    counters.overlapped_shared_loads += !writes && block.unawaited_copies > 0;
  } else if (request.space == Space::Constant) {
    count_constant_load(counters, request.addresses, lanes);
  } else if (request.space == Space::Local && !access.is_argument) {
    const u32 bytes = std::popcount(lanes) * access.bytes;
    (writes ? counters.local_store_bytes : counters.local_load_bytes) += bytes;
    counters.local_bytes += bytes;
  }

  // A request that spans allocations is still one request.
  if (!request.is_last_part() || request.global_lanes == 0) return;
  if (!atomic)
    return count_sectors(counters, request.addresses, request.global_lanes, access.bytes, writes);
  ++counters.global_atomic_requests;
  counters.global_atomics += std::popcount(request.global_lanes);
}

}  // namespace sim
