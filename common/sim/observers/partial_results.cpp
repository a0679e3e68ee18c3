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
  if (request.space != Space::Global || !device_.ration || request.region->buffer) return;
  const u64 task = request.warp.block.grid.task.serial;
  const MemoryAccess& access = request.instruction.memory;
  const bool is_plain_store = (access.flags & (kWrites | kAtomicUpdate)) == kWrites;
  const bool follows_sample =
      device_.ration->sampled_grids > 0 && task != device_.ration->sampled_task;
  if (!follows_sample && std::exchange(task_, task) != task) arrays_.clear();
  if (follows_sample == is_plain_store) return;

  for (const int lane : Lanes{request.lanes}) {
    const u64 address = request.addresses[lane];
    if (is_plain_store) {
      Array& array = arrays_[request.warp.current];
      array.site = request.warp.current->site;
      array.begin = std::min(array.begin, address);
      array.end = std::max(array.end, address + access.bytes);
      continue;
    }
    for (auto& [store, array] : arrays_) {
      if (task_ == device_.ration->sampled_task && address >= array.begin && address < array.end)
        array.end_of_reads = std::max(array.end_of_reads, address + access.bytes);
    }
  }
}

std::string PartialResults::describe_unread() const {
  for (const auto& [store, array] : arrays_) {
    const u64 bytes = array.end - array.begin;
    // An array that nobody reads at all is only unnecessary.
    if (bytes < kLeastBytes || array.end_of_reads == 0) continue;
    if (array.end_of_reads + bytes / kShareUnread > array.end) continue;
    return text("The blocks store ", bytes, " bytes of partial results at ",
                device_.report.describe(array.site),
                ", but the kernels after them read only the first ",
                array.end_of_reads - array.begin, " bytes.");
  }
  return "";
}

}  // namespace sim
