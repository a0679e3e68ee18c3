#include "sim/observers/partial_results.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

// Padding, or a last total that nobody needs, is far less than this part of an array.
constexpr u64 kShareUnread = 4;
constexpr u64 kLeastBytes = 4096;

}  // namespace

void PartialResults::Span::add(const Request& request) {
  const Grid& grid = request.warp.block.grid;
  task = grid.task.serial;
  kernel = grid.launch.kernel;
  site = request.warp.current->site;
  is_in_test_buffer |= request.region->buffer.has_value();
  for (const int lane : Lanes{request.lanes}) {
    begin = std::min(begin, request.addresses[lane]);
    end = std::max(end, request.addresses[lane] + request.instruction.memory.bytes);
  }
}

void PartialResults::block_started(Block& block) { latest_kernel_ = block.grid.launch.kernel; }

void PartialResults::reading_unwritten(const Request& request) {
  reads_[{request.warp.block.grid.task.serial, request.warp.current}].shows_its_reach = true;
}

void PartialResults::accessed(const Request& request, const Effect&) {
  if (request.space != Space::Global || !device_.ration) return;
  const Ration& ration = *device_.ration;
  const u64 block = request.warp.block.id;
  if (request.region->buffer && request.region->buffer->is_read_only) {
    working_blocks_.insert(block);
    return;
  }
  const u64 task = request.warp.block.grid.task.serial;
  const bool is_plain_store = request.instruction.memory.only_writes();
  if (ration.follows_sample(task)) {
    if (first_task_ != ration.sampled_task) return;
    if (!is_plain_store) return note_read(request);
    // A block that runs as if all the others had finished does not show how far they would store.
    if (ration.has_feigned_arrivals || ration.has_opened_barrier) return;
  } else if (std::exchange(first_task_, task) != task) {
    arrays_.clear();
  }
  if (is_plain_store && working_blocks_.contains(block) && !guessed_addresses_.include(request))
    arrays_[{task, request.warp.current}].add(request);
}

void PartialResults::note_read(const Request& request) {
  const Block& block = request.warp.block;
  Span& of_load = reads_[{block.grid.task.serial, request.warp.current}];
  of_load.add(request);
  of_load.shows_its_reach |=
      !std::exchange(may_follow_guesses_, device_.ration->needs_missing_values);
  // Blocks that draw tickets all work at the front, whichever of them run.
  const bool draws_places = block.grid.launch.kernel->communication != Communication::None;
  if (may_follow_guesses_ && (draws_places || guessed_addresses_.include(request)))
    of_load.shows_its_reach = false;
  if (working_blocks_.contains(block.id)) return;
  Span read;
  read.add(request);
  if (std::ranges::any_of(arrays_ | std::views::values,
                          [&](const Span& array) { return array.overlaps(read); }))
    working_blocks_.insert(block.id);
}

// A load that goes on beyond the array has passed all of it, even if the sample has missed its end.
u64 PartialResults::end_of_reads(const Span& array) const {
  u64 end = 0;
  for (const Span& read : reads_ | std::views::values) {
    if (read.task >= array.task && read.overlaps(array)) end = std::max(end, read.end);
  }
  return end;
}

// An array that nobody reads at all is only unnecessary.
bool PartialResults::is_read_in_part(const Span& array) const {
  const u64 end = end_of_reads(array);
  return array.bytes() >= kLeastBytes && end > 0 && end + array.bytes() / kShareUnread <= array.end;
}

std::string PartialResults::describe_unread(const Ration& ration) const {
  auto own_arrays = arrays_ | std::views::values |
                    std::views::filter([](const Span& array) { return !array.is_in_test_buffer; });
  const bool is_any_read =
      std::ranges::any_of(own_arrays, [&](const Span& array) { return end_of_reads(array) > 0; });
  for (const Span& array : own_arrays) {
    if (array.bytes() < kLeastBytes) continue;
    const std::string stored =
        text("The blocks store ", array.bytes(), " bytes of partial results at ",
             device_.report.describe(array.site), ", but ");
    if (ration.has_feigned_arrivals && !is_any_read) {
      return stored +
             "even the block that finishes last does not read them.\nCheck that the number which "
             "it draws has enough bits for so many blocks.";
    }
    if (!is_read_in_part(array)) continue;
    return text(stored, "only the first ", end_of_reads(array) - array.begin,
                " bytes are read.\nThe last pass must loop over however many there are, or further "
                "passes must follow until one result is left.");
  }
  return "";
}

bool PartialResults::has_read_only_a_front(bool has_ended) const {
  return std::ranges::any_of(arrays_ | std::views::values, [&](const Span& array) {
    const auto is_finished_pass = [&](const Span& read) {
      return read.task > array.task && (has_ended || read.kernel != latest_kernel_) &&
             read.shows_its_reach && read.overlaps(array) && read.bytes() >= kLeastBytes;
    };
    return is_read_in_part(array) &&
           std::ranges::any_of(reads_ | std::views::values, is_finished_pass);
  });
}

}  // namespace sim
