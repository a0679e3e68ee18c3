#include "sim/observers/work_counter.hpp"

#include "sim/exec/block.hpp"
#include "sim/memory/request.hpp"

namespace sim {
namespace {

void count_atomic(AtomicTraffic& traffic, LaneMask lanes) {
  ++traffic.requests;
  traffic.operations += std::popcount(lanes);
}

void count_page_faults(Counters& counters, const Request& request) {
  for (const int lane : Lanes{request.lanes}) {
    auto on_device = request.region->page_on_device[request.offsets[lane] / Region::kPageBytes];
    counters.managed_page_faults += !on_device;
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
    count_atomic(counters.shared_atomics, lanes);
  } else if (request.space == Space::Shared && access.counted_bytes != 0) {
    count_wavefronts(writes ? counters.shared_stores : counters.shared_loads, request.addresses,
                     lanes, access.counted_bytes, !writes);
    counters.overlapped_shared_loads += !writes && block.unawaited_copies > 0;
  } else if (request.space == Space::Constant) {
    count_distinct_addresses(counters.constant_loads, request.addresses, lanes);
  } else if (request.space == Space::Local && !access.is_argument) {
    (writes ? counters.local_store_bytes : counters.local_load_bytes) +=
        std::popcount(lanes) * access.bytes;
  }

  // A request that spans allocations is still one request.
  if (!request.is_last_part() || request.global_lanes == 0) return;
  if (atomic) return count_atomic(counters.global_atomics, request.global_lanes);
  count_sectors(writes ? counters.global_stores : counters.global_loads, request.addresses,
                request.global_lanes, access.bytes);
}

}  // namespace sim
