#include "sim/observers/input_sweeps.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/machine/scheduler.hpp"

namespace sim {
namespace {

// The last block of a grid that strides may end a little before the others.
constexpr u64 kShareBeyondSweep = 8;

}  // namespace

void InputSweeps::block_started(Block& block) {
  const Kernel* kernel = block.grid.launch.kernel;
  has_child_grids_ |= kernel->calls_runtime;
  if (std::exchange(latest_kernel_, kernel) == kernel) return;
  for (auto& of_input : sweeps_ | std::views::values) {
    for (Sweep& sweep : of_input | std::views::values) sweep.is_under_way = false;
  }
}

void InputSweeps::accessed(const Request& request, const Effect&) {
  if (request.space != Space::Global) return;
  const std::optional<TestBuffer>& buffer = request.region->buffer;
  if (!buffer || !buffer->must_be_read_whole) return;
  const Block& block = request.warp.block;
  const Launch& launch = block.grid.launch;
  const u32 bytes = request.instruction.memory.bytes;
  Sweep& sweep = sweeps_[request.region][launch.kernel];
  sweep.input_bytes = buffer->bytes;
  sweep.is_matrix = buffer->row_elements != 0;
  Stretch& of_block = sweep.by_block[block.id];
  for (const int lane : Lanes{request.lanes}) {
    of_block.begin = std::min(of_block.begin, request.offsets[lane] - buffer->offset);
    of_block.end = std::max(of_block.end, request.offsets[lane] - buffer->offset + bytes);
  }
  of_block.bytes += std::popcount(request.lanes) * bytes;
  sweep.begin = std::min(sweep.begin, of_block.begin);
  if (of_block.end > sweep.end) {
    sweep.end = of_block.end;
    sweep.ends_with_last_blocks = block.index + 2 >= launch.grid.volume();
  }
  u64& capacity = sweep.capacity_by_task[block.grid.task.serial];
  capacity = std::max(capacity, of_block.bytes * launch.grid.volume());
  sweep.is_sampled |= block.grid.is_sampled();
  sweep.has_first_block |= block.index == 0;
  sweep.has_last_block |= block.index == launch.grid.volume() - 1;
  sweep.draws_places = launch.kernel->communication != Communication::None;
  sweep.follows_guesses |= guessed_addresses_.include(request);
  sweep.is_under_way = true;
}

bool InputSweeps::Sweep::stops_early() const {
  if (!is_sampled || !has_first_block || follows_guesses || end == input_bytes) return false;
  u64 capacity = 0;
  for (const u64 bytes : capacity_by_task | std::views::values) capacity += bytes;
  // A kernel that picks out an element here and there need not get to the end.
  if (2 * capacity < end - begin) return false;
  if (has_last_block && !draws_places && end < input_bytes - input_bytes / kShareBeyondSweep)
    return true;
  // An answer may not need all of a matrix's row.
  if (is_matrix) return false;
  // If each block has one stretch, none is left for what lies behind those of the last ones.
  const bool has_stretches =
      std::ranges::all_of(by_block | std::views::values,
                          [](const Stretch& each) { return each.bytes == each.end - each.begin; });
  return begin + capacity < input_bytes ||
         (has_stretches && ends_with_last_blocks && !draws_places);
}

bool InputSweeps::falls_short(bool has_ended) const {
  if (has_child_grids_) return false;
  return std::ranges::any_of(sweeps_ | std::views::values, [&](const auto& of_input) {
    const auto sweeps = of_input | std::views::values;
    return std::ranges::any_of(sweeps, [&](const Sweep& sweep) {
      const auto continues = [&](const Sweep& other) { return sweep.is_continued_by(other); };
      return (has_ended || !sweep.is_under_way) && sweep.stops_early() &&
             std::ranges::none_of(sweeps, continues);
    });
  });
}

}  // namespace sim
