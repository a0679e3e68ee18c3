#include "sim/observers/slot_leaper.hpp"

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/observers/counter_word.hpp"

namespace sim {
namespace {

// The last slots are kept for the sample itself, and each leap goes a part of the way to them.
constexpr u64 kShareKept = 8;
constexpr u64 kPartOfWay = 4;

}  // namespace

void SlotLeaper::accessed(const Request& request, const Effect&) {
  if (request.space != Space::Global || !request.region->buffer) return;
  const u64 slots = request.region->buffer->slots;
  if (slots == 0 || !is_draw(request.instruction)) return;
  Grid& grid = request.warp.block.grid;
  if (!grid.is_sampled() && !grid.admission().runs_clusters_singly()) return;
  grid.device.ration->has_skipped_slots = true;
  const CounterWord counter = CounterWord::of(request);
  const u64 goal = slots - slots / kShareKept;
  if (const u64 drawn = counter.value(); drawn < goal)
    counter.set(drawn + (goal - drawn) / kPartOfWay);
}

}  // namespace sim
