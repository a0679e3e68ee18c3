#include "sim/observers/partial_results.hpp"

#include <algorithm>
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

void PartialResults::accessed(const Request& request, const Effect&) {
  if (request.space != Space::Global || !device_.ration) return;
  const u32 block = request.warp.block.serial;
  if (const std::optional<TestBuffer>& buffer = request.region->buffer) {
    if (buffer->is_read_only) have_read_input_.insert(block);
    return;
  }
  const u64 task = request.warp.block.grid.task.serial;
  const bool is_plain_store =
      (request.instruction.memory.flags & (kWrites | kAtomicUpdate)) == kWrites;
  if (device_.ration->follows_sample(task)) {
    if (!is_plain_store && task_ == device_.ration->sampled_task) note_read(request);
    return;
  }
  if (std::exchange(task_, task) != task) arrays_.clear();
  // The spare blocks of a grid that was rounded up store zeros, which nobody needs.
  if (is_plain_store && have_read_input_.contains(block)) note_store(request);
}

void PartialResults::note_store(const Request& request) {
  Array& array = arrays_[request.warp.current];
  array.site = request.warp.current->site;
  for (const int lane : Lanes{request.lanes}) {
    array.begin = std::min(array.begin, request.addresses[lane]);
    array.end = std::max(array.end, request.addresses[lane] + request.instruction.memory.bytes);
  }
}

void PartialResults::note_read(const Request& request) {
  const u32 bytes = request.instruction.memory.bytes;
  for (auto& [store, array] : arrays_) {
    for (const int lane : Lanes{request.lanes}) {
      const u64 address = request.addresses[lane];
      if (address >= array.begin && address < array.end)
        array.end_of_reads = std::max(array.end_of_reads, address + bytes);
    }
  }
}

std::string PartialResults::describe_unread(const Ration& ration) const {
  const bool is_any_read =
      std::ranges::any_of(arrays_, [](const auto& each) { return each.second.end_of_reads > 0; });
  for (const auto& [store, array] : arrays_) {
    const u64 bytes = array.end - array.begin;
    if (bytes < kLeastBytes) continue;
    const std::string stored = text("The blocks store ", bytes, " bytes of partial results at ",
                                    device_.report.describe(array.site), ", but ");
    if (ration.has_feigned_arrivals && !is_any_read) {
      return stored +
             "even the block that finishes last does not read them.\nCheck that the number which "
             "it draws has enough bits for so many blocks.";
    }
    // Otherwise, an array that nobody reads at all is only unnecessary.
    if (array.end_of_reads == 0 || array.end_of_reads + bytes / kShareUnread > array.end) continue;
    return text(stored, "only the first ", array.end_of_reads - array.begin,
                " bytes are read.\nThe last pass must loop over however many there are, or further "
                "passes must follow until one result is left.");
  }
  return "";
}

}  // namespace sim
