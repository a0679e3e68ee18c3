#include "sim/observers/work_counter.hpp"

#include <utility>

#include "sim/machine/request.hpp"
#include "sim/machine/worker.hpp"

namespace sim {

void WorkCounter::join(Worker& worker) {
  auto counter = std::make_unique<WorkCounter>();
  counter->of_real_device_ = this;
  worker.adopt(std::move(counter));
}

void WorkCounter::count_page_faults(const Request& request) {
  Warp& warp = request.warp;
  u64 previous = ~u64{0};
  for (const int lane : Lanes{request.lanes}) {
    const u64 page = request.offsets[lane] / Region::kPageBytes;
    if (std::exchange(previous, page) == page || request.region->page_on_device[page]) continue;
    if (!of_real_device_) {
      request.region->page_on_device[page] = true;
      ++warp.counters(request.instruction).page_faults;
      continue;
    }
    const Touch touch{warp.device.worker->turn(),
                      warp.block.grid.launch.kernel->lines[request.instruction.line]};
    if (!touches_.try_emplace({request.region, page}, touch).second) continue;
    const std::scoped_lock lock(of_real_device_->mutex_);
    Touch& first =
        of_real_device_->touches_.try_emplace({request.region, page}, touch).first->second;
    if (touch.turn < first.turn) first = touch;
  }
}

void WorkCounter::speculation_ended(bool is_kept) {
  for (const auto& [place, touch] : std::exchange(touches_, {})) {
    if (!is_kept) break;
    place.first->page_on_device[place.second] = true;
    ++touch.line->page_faults;
  }
}

void WorkCounter::issued(Warp& warp, std::span<const Instruction> stretch, LaneMask path,
                         LaneMask lanes) {
  const u64 active = std::popcount(path);
  for (auto next = stretch.begin(); next != stretch.end();) {
    const auto first = next;
    u64 float_operations = 0;
    for (; next != stretch.end() && next->line == first->line; ++next)
      float_operations += next->float_operations;
    Counters& counters = warp.counters(*first);
    counters.instructions += next - first;
    counters.active_lanes += (next - first) * active;
    if (float_operations != 0) counters.float_operations += float_operations * active;
  }
  if (lanes == path || stretch.back().float_operations == 0) return;
  const u64 skipping = std::popcount(path & ~lanes);
  warp.counters(stretch.back()).float_operations -= stretch.back().float_operations * skipping;
}

void WorkCounter::accessed(const Request& request, const Effect&) {
  if (!request.is_counted) return;
  const MemoryAccess& access = request.instruction.memory;
  Counters& counters = request.warp.counters(request.instruction);
  const Block& block = request.warp.block;
  const LaneMask lanes = request.lanes;
  const bool writes = (access.flags & kWrites) != 0;
  const bool atomic = (access.flags & kAtomicUpdate) != 0;

  if (request.owner && request.owner != &block) {
    counters.remote_shared_accesses += std::popcount(lanes);
  }
  if (request.space == Space::Global) {
    if (request.region->kind == Region::Kind::Managed) count_page_faults(request);
  } else if (request.space == Space::Shared && atomic) {
    ++counters.shared_atomic_requests;
    counters.shared_atomics += std::popcount(lanes);
  } else if (request.space == Space::Shared && access.counted_bytes != 0) {
    count_wavefronts(counters, request.offsets, lanes, access.counted_bytes, writes);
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
  if (!atomic) {
    const Row& at = request.addresses;
    const Coverage coverage =
        request.pattern == Pattern::Scattered
            ? coverage_of(at, request.global_lanes)
            : coverage_of({at[0], at[kRunLanes], at[2 * kRunLanes], at[3 * kRunLanes]},
                          group_bytes(request.pattern, access.bytes), access.bytes);
    return count_sectors(counters, at, request.global_lanes, access.bytes, writes, coverage);
  }
  ++counters.global_atomic_requests;
  counters.global_atomics += std::popcount(request.global_lanes);
}

}  // namespace sim
