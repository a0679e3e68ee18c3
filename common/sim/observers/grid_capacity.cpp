#include "sim/observers/grid_capacity.hpp"

#include <algorithm>

#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/scheduler.hpp"

namespace sim {

void GridCapacity::block_started(Block& block) {
  latest_task_ = block.grid.task.serial;
  has_child_grids_ |= block.grid.launch.kernel->calls_runtime;
}

void GridCapacity::accessed(const Request& request, const Effect&) {
  if (request.space != Space::Global) return;
  const std::optional<TestBuffer>& buffer = request.region->buffer;
  // An answer may not need all of a matrix's row.
  if (!buffer || !buffer->must_be_read_whole || buffer->row_elements != 0) return;
  const Block& block = request.warp.block;
  const u32 bytes = request.instruction.memory.bytes;
  Input& input = inputs_[request.region];
  input.bytes = buffer->bytes;
  for (const int lane : Lanes{request.lanes})
    input.has_end_read |= request.offsets[lane] + bytes >= buffer->offset + buffer->bytes;
  const u64 of_block = input.read_by_block[block.id] += std::popcount(request.lanes) * bytes;
  u64& capacity = input.capacity_by_task[block.grid.task.serial];
  capacity = std::max(capacity, of_block * block.grid.launch.grid.volume());
}

bool GridCapacity::falls_short(const Ration& ration) const {
  if (ration.sampled_grids == 0 || ration.sampled_task == latest_task_ || has_child_grids_)
    return false;
  return std::ranges::any_of(inputs_, [&](const auto& each) {
    const Input& input = each.second;
    u64 capacity = 0;
    for (const auto& [task, bytes] : input.capacity_by_task)
      capacity += task == latest_task_ ? 0 : bytes;
    return !input.has_end_read && input.capacity_by_task.contains(ration.sampled_task) &&
           capacity < input.bytes;
  });
}

}  // namespace sim
