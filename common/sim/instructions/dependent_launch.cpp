// Programmatic dependent launch. Grids of a stream still run one after the other, so these
// instructions only tell the race checker what a GPU would have guaranteed.
#include "sim/instructions/families.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"

namespace sim {
namespace {

void launch_dependents(Warp& warp, const Instruction&, LaneMask) {
  warp.block.lets_dependents_start = true;
}

void wait_for_primary(Warp& warp, const Instruction&, LaneMask lanes) {
  warp.block.has_awaited_primary = true;
  Task& task = warp.block.grid.task;
  if (!task.primary) return;
  warp.device.observers.tell(&Observer::awaited, warp, lanes, task.known);
  // Dependents start only when every block lets them, so this one holds them back until now.
  if (!warp.block.lets_dependents_start) task.known_to_dependents = task.known;
}

void decode_griddepcontrol(Decoder& d) {
  d.instruction.run =
      d.take_one({"launch_dependents", "wait"}) == 0 ? launch_dependents : wait_for_primary;
}

}  // namespace

void add_dependent_launch_opcodes(Opcodes& opcodes) {
  opcodes.any.insert({"griddepcontrol", decode_griddepcontrol});
}

}  // namespace sim
