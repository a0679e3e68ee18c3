#include "sim/observers/exact_writes.hpp"

#include <ranges>

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

bool reads_images(const Kernel& kernel) {
  return std::ranges::any_of(kernel.routines, [](const Routine& routine) {
    return std::ranges::any_of(routine.code, [](const Instruction& each) {
      return each.opcode == "tex" || each.opcode == "tld4" || each.opcode == "suld";
    });
  });
}

}  // namespace

void ExactWrites::block_started(const Block& block, const Ration& ration) {
  const Grid& grid = block.grid;
  const Kernel& kernel = *grid.launch.kernel;
  may_lack_grids_ |= kernel.calls_runtime;
  if (ration.sampled_grids == 0) return;
  if (std::exchange(task_, grid.task.serial) != grid.task.serial) {
    if (std::exchange(kernel_, &kernel) != &kernel) chunks_.clear();
    if (!chunks_.empty()) {
      for (const auto& [region, ranges] : of_grid_) chunks_.back()[region].exact = ranges;
    }
    chunks_.emplace_back();
    of_previous_grid_ = std::exchange(of_grid_, {});
    for (auto& [region, ranges] : of_previous_grid_) ranges.tidy();
    can_be_exact_ = !may_lack_grids_ && kernel.communication == Communication::None &&
                    !block.in_cluster && !reads_images(kernel);
    sees_whole_memory_ = grid.task.serial == ration.sampled_task;
  }
  of_block_.clear();
  block_ = can_be_exact_ ? &block : nullptr;
}

bool ExactWrites::reads_exact_values(const Request& request) const {
  const Region& region = *request.region;
  if (sees_whole_memory_ || (region.buffer && region.buffer->is_read_only)) return true;
  const auto written = of_previous_grid_.find(&region);
  if (written == of_previous_grid_.end()) return false;
  for (const int lane : Lanes{request.lanes}) {
    const u64 offset = request.offsets[lane];
    if (!written->second.holds({offset, offset + request.instruction.memory.bytes})) return false;
  }
  return true;
}

void ExactWrites::accessed(const Request& request) {
  const MemoryAccess& access = request.instruction.memory;
  if (!chunks_.empty() && (access.flags & kWrites)) {
    ByteRanges::Range& span = chunks_.back()[request.region].span;
    for (const int lane : Lanes{request.lanes}) {
      span.begin = std::min(span.begin, request.offsets[lane]);
      span.end = std::max(span.end, request.offsets[lane] + access.bytes);
    }
  }
  if (&request.warp.block != block_) return;
  if (access.only_writes()) {
    ByteRanges& ranges = of_block_[request.region];
    for (const int lane : Lanes{request.lanes})
      ranges.add({request.offsets[lane], request.offsets[lane] + access.bytes});
  } else if ((access.flags & kAtomicUpdate) || !reads_exact_values(request)) {
    block_ = nullptr;
  }
}

void ExactWrites::block_ended(const Block& block) {
  if (&block != block_) return;
  block_ = nullptr;
  for (auto& [region, ranges] : of_block_) {
    ranges.tidy();
    for (const ByteRanges::Range range : ranges.all()) of_grid_[region].add(range);
  }
}

ByteRanges ExactWrites::of(const Region& region) {
  ByteRanges ranges = of_grid_[&region];
  ByteRanges::Range later{~u64{0}, 0};
  for (auto& of_launch : chunks_ | std::views::reverse) {
    const auto& [span, exact] = of_launch[&region];
    if (span.end == 0 || (span.begin < later.end && later.begin < span.end)) break;
    for (const ByteRanges::Range range : exact.all()) ranges.add(range);
    later = {std::min(later.begin, span.begin), std::max(later.end, span.end)};
  }
  ranges.tidy();
  return ranges;
}

}  // namespace sim
