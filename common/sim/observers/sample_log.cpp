#include "sim/observers/sample_log.hpp"

#include <algorithm>
#include <utility>

#include "sim/exec/device.hpp"
#include "sim/exec/grid.hpp"
#include "sim/memory/request.hpp"

namespace sim {
namespace {

// What other work costs, beside a warp's instruction.
constexpr u64 kStepsOfPage = 100;
constexpr u64 kBytesOfStep = 32;
constexpr std::size_t kMostPages = 1 << 16;  // With their states, half a gigabyte.

}  // namespace

SampleLog::Writes& SampleLog::note(const Region& region, const Task& task) {
  Writes& writes = writes_[&region];
  if (writes.first_task == 0) writes.first_task = task.serial;
  return writes;
}

void SampleLog::add(Writes& writes, Range range) {
  if (!writes.ranges.empty() && writes.ranges.back().end == range.begin) {
    writes.ranges.back().end = range.end;
  } else {
    writes.ranges.push_back(range);
  }
}

void SampleLog::accessed(const Request& request, const Effect&) {
  if (request.space != Space::Global) return;
  const Ration& ration = *device_.ration;
  const Region& region = *request.region;
  const Block& block = request.warp.block;
  const MemoryAccess& access = request.instruction.memory;
  const bool reads = !(access.flags & kWrites) || (access.flags & kAtomicUpdate);
  const bool follows_sample =
      ration.sampled_grids > 0 && block.grid.task.serial != ration.sampled_task;
  if (reads && follows_sample && !(region.buffer && region.buffer->is_read_only)) ration.give_up();
  if (!(access.flags & kWrites)) return;

  for (const int lane : Lanes{request.lanes}) {
    const u64 page = request.addresses[lane] / Region::kPageBytes;
    if (std::exchange(last_page_, page) == page || !pages_.insert(page).second) continue;
    device_.steps += kStepsOfPage;
    if (pages_.size() > kMostPages) ration.give_up();
  }
  if (!region.buffer) return;
  Writes& writes = note(region, block.grid.task);
  writes.has_atomics |= (access.flags & kAtomicUpdate) != 0;
  // Blocks that wait take turns, so only a serial number above all before it is a new block.
  if (ration.sampled_grids > 0 && !follows_sample && block.serial > writes.last_block) {
    writes.last_block = block.serial;
    ++writes.blocks;
  }
  u64 highest = 0;
  for (const int lane : Lanes{request.lanes}) {
    add(writes, {request.offsets[lane], request.offsets[lane] + access.bytes});
    highest = std::max(highest, request.offsets[lane] + access.bytes);
  }
  if (highest <= writes.end) return;
  const Dim3 grid = block.grid.launch.grid;
  writes.end = highest;
  writes.ends_with_last_block = grid.index_of(block.position) == grid.volume() - 1;
}

void SampleLog::transferring(const Transfer& transfer) {
  const Ration& ration = *device_.ration;
  device_.steps += transfer.bytes / kBytesOfStep;
  if (ration.sampled_grids > 0 || device_.steps > ration.last_step) ration.give_up();
  if (!transfer.writes || !transfer.region.buffer) return;
  add(note(transfer.region, transfer.task), {transfer.offset, transfer.offset + transfer.bytes});
}

void SampleLog::close() {
  if (device_.ration) spent_ = *std::exchange(device_.ration, std::nullopt);
  device_.observers.detach(*this);
}

const SampleLog::Writes& SampleLog::writes_to(const Region& region) {
  Writes& writes = writes_[&region];
  std::vector<Range> apart = std::exchange(writes.ranges, {});
  std::ranges::sort(apart, {}, &Range::begin);
  for (const Range range : apart) {
    if (writes.ranges.empty() || writes.ranges.back().end < range.begin) {
      writes.ranges.push_back(range);
    }
    writes.ranges.back().end = std::max(writes.ranges.back().end, range.end);
  }
  return writes;
}

bool SampleLog::is_final(const Region& region) {
  const Writes& writes = writes_[&region];
  return ran_whole() || (spent_.sample_is_final && writes.first_task == spent_.sampled_task &&
                         !writes.has_atomics);
}

}  // namespace sim
