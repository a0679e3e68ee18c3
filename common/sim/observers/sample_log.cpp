#include "sim/observers/sample_log.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/observers/counter_word.hpp"
#include "sim/observers/open_barrier.hpp"

namespace sim {
namespace {

// What other work costs, beside a warp's instruction.
constexpr u64 kStepsOfPage = 100;
constexpr std::size_t kMostPages = 1 << 15;  // With their states, a quarter of a gigabyte.

// A test compares smaller buffers whole.
constexpr u64 kLeastToForget = u64{512} << 20;
// An offset that wraps around shows at a buffer's start or at its end, so those are kept.
constexpr u64 kKeptShare = 64;
// A block may read again what it has just stored, so the surroundings of the latest pages stay.
constexpr std::size_t kPagesInUse = 2048;
constexpr u64 kBytesInUse = 1 << 16;

bool is_last_of_its_grid(const Block& block) {
  const Dim3 grid = block.grid.launch.grid;
  return grid.index_of(block.position) == grid.volume() - 1;
}

}  // namespace

SampleLog::Writes& SampleLog::note(const Region& region, const Task& task) {
  Writes& writes = writes_[&region];
  if (writes.first_task == 0) writes.first_task = task.serial;
  writes.has_several_tasks |= writes.first_task != task.serial;
  return writes;
}

void SampleLog::block_started(Block& block) {
  const Kernel& kernel = *block.grid.launch.kernel;
  are_blocks_independent_ &= kernel.communication == Communication::None && !kernel.calls_runtime;
  exact_.block_started(block, *device_.ration);
}

void SampleLog::accessed(const Request& request, const Effect&) {
  if (request.space != Space::Global) return;
  exact_.accessed(request);
  Ration& ration = *device_.ration;
  const Region& region = *request.region;
  const Block& block = request.warp.block;
  const MemoryAccess& access = request.instruction.memory;
  if (is_at_open_barrier(request)) return;
  const bool reads = !access.only_writes();
  const bool is_input = region.buffer && region.buffer->is_read_only;
  if (reads && is_input) return note_read(request);
  if (access.flags & kAtomicUpdate) check_update_follows_store(request);
  if (reads && !draws_slots(request) && ration.follows_sample(block.grid.task.serial))
    note_wrong_read(request);
  if (reads && region.buffer && !ration.has_wrong_values && reads_forgotten_values(request))
    ration.run_out();
  // A guess is stored where it is read.
  if ((access.flags & kWrites) || ration.guesses) note_pages(request);
  if (!(access.flags & kWrites) || !region.buffer) return;

  Writes& writes = note(region, block.grid.task);
  if (access.flags & kAtomicUpdate) writes.updating_blocks.insert(block.id);
  if (block.grid.is_sampled()) writes.sampled_blocks.insert(block.id);
  u64 highest = 0;
  for (const int lane : Lanes{request.lanes}) {
    writes.ranges.add({request.offsets[lane], request.offsets[lane] + access.bytes});
    highest = std::max(highest, request.offsets[lane] + access.bytes);
  }
  if (highest > writes.end) {
    writes.end = highest;
    writes.ends_with_last_block = is_last_of_its_grid(block);
  }
  if (access.flags & kAtomicUpdate) return;
  const bool tells_end = block.grid.is_sampled() && are_blocks_independent_ &&
                         !ration.steps_for_last_blocks && !writes.has_several_tasks &&
                         writes.first_task == ration.sampled_task && writes.ends_with_last_block;
  writes.end_of_stores = tells_end ? std::optional(writes.end) : std::nullopt;
}

/// Any slots will do for the kernel that fills a list, in its later launches as in its first.
bool SampleLog::draws_slots(const Request& request) {
  const std::optional<TestBuffer>& buffer = request.region->buffer;
  if (!buffer || buffer->slots == 0 || !is_draw(request.instruction)) return false;
  const Kernel* kernel = request.warp.block.grid.launch.kernel;
  if (!drawing_kernel_ && !device_.ration->follows_sample(request.warp.block.grid.task.serial))
    drawing_kernel_ = kernel;
  return kernel == drawing_kernel_;
}

void SampleLog::note_pages(const Request& request) {
  for (const int lane : Lanes{request.lanes}) {
    const u64 page = request.addresses[lane] / Region::kPageBytes;
    if (!latest_pages_.empty() && latest_pages_.back() == page) continue;
    if (latest_pages_.size() == kPagesInUse) latest_pages_.pop_front();
    latest_pages_.push_back(page);
    if (pages_.insert(page).second) device_.steps += kStepsOfPage;
  }
  if (pages_.size() <= kMostPages) return;
  forget_middles();
  if (pages_.size() > kMostPages * 3 / 4) device_.ration->run_out();
}

void SampleLog::forget_middles() {
  ByteRanges in_use;
  for (const u64 page : latest_pages_)
    in_use.add({page * Region::kPageBytes - kBytesInUse, page * Region::kPageBytes + kBytesInUse});
  in_use.tidy();
  for (auto& [key, writes] : writes_) {
    if (writes.end == 0) continue;  // Only a test's buffers have one, and those are never freed.
    Region& region = *device_.memory.find(key->base);
    const TestBuffer& buffer = *region.buffer;
    const u64 kept = buffer.bytes / kKeptShare;
    const u64 begin = buffer.offset + kept;
    const u64 end = std::min(buffer.offset + buffer.bytes - kept, writes.end);
    if (buffer.bytes < kLeastToForget || end <= begin) continue;
    writes.forgotten = {begin, end};
    writes.ranges.tidy();
    ByteRanges middle;
    middle.add(writes.forgotten);
    for (const auto [first, last] : in_use.all()) {
      if (last > region.base)
        middle = middle.without({first - std::min(first, region.base), last - region.base});
    }
    for (const ByteRanges::Range part : middle.all()) {
      region.forget(part.begin, part.end - part.begin);
      std::erase_if(pages_, [&](u64 page) {
        return page * Region::kPageBytes - (region.base + part.begin) < part.end - part.begin;
      });
    }
  }
}

bool SampleLog::reads_forgotten_values(const Request& request) {
  const Region& region = *request.region;
  const auto [begin, end] = writes_[&region].forgotten;
  const MemoryAccess& access = request.instruction.memory;
  // Otherwise this very access has made the bytes count as written.
  const bool state_tells = !region.buffer->compute && !(access.flags & kWrites);
  for (const int lane : Lanes{end > 0 ? request.lanes : 0}) {
    const u64 offset = request.offsets[lane];
    const bool is_written_again =
        state_tells && std::memchr(&region.state[offset], 0, access.bytes) == nullptr;
    if (offset >= begin && offset < end && !is_written_again) return true;
  }
  return false;
}

void SampleLog::note_read(const Request& request) {
  const Block& block = request.warp.block;
  const u32 bytes = request.instruction.memory.bytes;
  Reads& reads = reads_[request.region];
  const u64 end_before = reads.span.end;
  for (const int lane : Lanes{request.lanes}) {
    reads.span.begin = std::min(reads.span.begin, request.offsets[lane]);
    reads.span.end = std::max(reads.span.end, request.offsets[lane] + bytes);
  }
  if (reads.span.end > end_before) reads.ends_with_last_block = is_last_of_its_grid(block);
  reads.bytes += std::popcount(request.lanes) * bytes;
  if (!reads.blocks.insert(block.id).second) return;
  const bool is_of_sample =
      block.grid.is_sampled() || block.grid.admission().runs_clusters_singly();
  if (is_of_sample && !block.grid.launch.kernel->calls_runtime)
    ++reads.sampled_blocks_by_task[block.grid.task.serial];
}

/// After a sample, memory that looks unwritten may only lack its block. But not past the last one.
void SampleLog::check_update_follows_store(const Request& request) {
  const auto found = writes_.find(request.region);
  if (found == writes_.end() || !found->second.end_of_stores) return;
  if (!device_.ration->follows_sample(request.warp.block.grid.task.serial)) return;
  for (const int lane : Lanes{request.not_fully_defined}) {
    if (request.offsets[lane] < *found->second.end_of_stores) continue;
    device_.report.before_finding = nullptr;
    request.warp.fail(FindingKind::UninitializedRead, lane,
                      text("This thread updates ", request.describe(lane),
                           ", which lies past all that the kernel before it has written."),
                      "The grid that clears this memory is too small. If you cap its size, let its "
                      "threads loop.");
  }
}

void SampleLog::note_wrong_read(const Request& request) {
  Ration& ration = *device_.ration;
  const Kernel& kernel = *request.warp.block.grid.launch.kernel;
  const auto [steering, is_new] = steerings_.try_emplace(&kernel);
  if (is_new) steering->second = steering_of(kernel);
  const Instruction& read = *request.warp.current;
  const bool is_plain = read.opcode == "ld" || read.opcode == "atom" || read.opcode == "red";
  // The flag that tells a block that it is the last shares the block's memory with its sums, so
  // those seem to decide a branch. Such a run may take wrong branches, and its findings do not
  // count.
  const Steers allowed = ration.has_feigned_arrivals ? Steers::Branch : Steers::Arithmetic;
  if (kernel.calls_runtime) ration.give_up();
  if (!is_plain || steering->second.of(read) > allowed) ration.need_missing_values();
  if (std::exchange(ration.has_wrong_values, true)) return;
  device_.report.before_finding = [&ration](const Finding& finding) {
    const bool is_about_address = finding.kind == FindingKind::OutOfBounds ||
                                  finding.kind == FindingKind::Misaligned ||
                                  finding.kind == FindingKind::WrappedIndex;
    if (ration.guesses || ration.has_feigned_arrivals) ration.give_up();
    if (!is_about_address) ration.need_missing_values();
  };
}

u64 SampleLog::random_readers_of(const Region& region) {
  const Reads& reads = reads_[&region];
  // Blocks that draw tickets all read at the start, whichever of them run.
  constexpr u64 kLeastSpread = 16;
  const bool is_spread = reads.span.begin + kLeastSpread * reads.bytes < reads.span.end;
  // A last block that ran alone may have had only the last stretch.
  const bool is_random = is_spread || (are_blocks_independent_ && !spent_.steps_for_last_blocks);
  if (ran_whole() || spent_.leaps || reads.is_copied || !is_random ||
      reads.sampled_blocks_by_task.empty())
    return 0;
  return std::ranges::min(reads.sampled_blocks_by_task | std::views::values);
}

void SampleLog::transferring(const Transfer& transfer) {
  Ration& ration = *device_.ration;
  device_.steps += transfer.bytes / Ration::kBytesOfStep;
  ration.has_too_long_transfer = device_.steps > ration.last_step;
  if (ration.has_too_long_transfer) ration.give_up();
  if (ration.sampled_grids > 0) {
    // The host's code must never see a guess, since it might crash on one.
    if (!transfer.writes && transfer.task.host_bytes > 0) ration.give_up();
    ration.need_missing_values();
  }
  if (writes_[&transfer.region].forgotten.end > 0) ration.give_up();
  if (!transfer.writes) reads_[&transfer.region].is_copied = true;
  if (!transfer.writes || !transfer.region.buffer) return;
  note(transfer.region, transfer.task)
      .ranges.add({transfer.offset, transfer.offset + transfer.bytes});
}

const Ration& SampleLog::ration() const { return device_.ration ? *device_.ration : spent_; }

void SampleLog::close() {
  device_.report.before_finding = nullptr;
  if (device_.ration) spent_ = *std::exchange(device_.ration, std::nullopt);
  device_.observers.detach(*this);
}

const SampleLog::Writes& SampleLog::writes_to(const Region& region) {
  Writes& writes = writes_[&region];
  writes.ranges.tidy();
  return writes;
}

bool SampleLog::shows_coverage(const Region& region) {
  return are_blocks_independent_ && !writes_[&region].has_several_tasks;
}

bool SampleLog::is_final(const Region& region) {
  const Writes& writes = writes_[&region];
  return ran_whole() ||
         (spent_.sample_is_final && !spent_.has_wrong_values &&
          writes.first_task == spent_.sampled_task && writes.updating_blocks.empty());
}

ByteRanges SampleLog::exact_part_of(const Region& region) {
  const Writes& writes = writes_[&region];
  return (is_final(region) ? writes.ranges : exact_.of(region)).without(writes.forgotten);
}

}  // namespace sim
