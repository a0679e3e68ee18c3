#include "sim/observers/open_barrier.hpp"

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/observers/counter_word.hpp"

namespace sim {

bool is_at_open_barrier(const Request& request) {
  Grid& grid = request.warp.block.grid;
  return request.region == grid.workspace && grid.admission().runs_clusters_singly();
}

/// Cooperative groups counts the arrivals in one word, whose highest bit flips when all are there.
void OpenBarrier::accessed(const Request& request, const Effect&) {
  constexpr u32 kPhaseBit = 1U << 31;
  if (!(request.instruction.memory.flags & kAtomicUpdate) || !is_at_open_barrier(request)) return;
  phase_ ^= kPhaseBit;
  CounterWord::of(request).set(phase_);
  request.warp.device.ration->has_opened_barrier = true;
}

}  // namespace sim
