#include "sim/observers/last_arrival.hpp"

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/observers/counter_word.hpp"

namespace sim {

void LastArrival::accessed(const Request& request, const Effect&) {
  std::optional<Ration>& ration = request.warp.device.ration;
  const Block& block = request.warp.block;
  const Grid& grid = block.grid;
  const MemoryAccess& access = request.instruction.memory;
  if (request.space != Space::Global || !ration || !(access.flags & kWrites)) return;
  if (ration->follows_sample(grid.task.serial)) return;
  if (count_.task != grid.task.serial) count_ = {.task = grid.task.serial};
  if (!is_draw(request.instruction)) {
    count_.have_stored.insert(block.serial);
    return;
  }
  if (count_.is_advanced) {
    ration->has_feigned_arrivals = true;
    return;
  }

  const int lane = first_lane(request.lanes);
  if (count_.have_arrived.empty()) count_.address = request.addresses[lane];
  const CounterWord counter = CounterWord::of(request);
  const u64 value = counter.value();
  count_.is_irregular |=
      request.addresses[lane] != count_.address || !count_.have_stored.contains(block.serial) ||
      !count_.have_arrived.insert(block.serial).second || value != count_.have_arrived.size();
  if (count_.is_irregular || !grid.is_sampled() || block.in_cluster) return;
  if (value + 1 != grid.clusters_that_run()) return;
  counter.set(grid.launch.grid.volume() - 1);
  count_.is_advanced = true;
}

}  // namespace sim
