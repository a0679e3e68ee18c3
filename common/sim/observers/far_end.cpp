#include "sim/observers/far_end.hpp"

#include <algorithm>
#include <utility>

#include "ptx/text.hpp"
#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

constexpr u64 kShareOfEnd = 8;
constexpr u64 kLeastWrap = u64{1} << 32;
constexpr std::size_t kMostSteps = 16;

bool is_huge(const Region& region) {
  return region.buffer && region.buffer->bytes > KERNELCRAFT_SIM_BYTES_SAFE_FOR_INT;
}

}  // namespace

kernelcraft_sim_reach FarEnd::reach() const {
  bool has_missed_one = false;
  device_.memory.for_each([&](const Region& region) {
    has_missed_one |=
        is_huge(region) && region.buffer->must_be_read_whole && !reached_.contains(&region);
  });
  if (has_missed_one) return KERNELCRAFT_SIM_FELL_SHORT;
  if (!reached_.empty()) return KERNELCRAFT_SIM_AS_FAR_AS_IT_CAN;
  return has_read_huge_input_ ? KERNELCRAFT_SIM_FELL_SHORT : KERNELCRAFT_SIM_NOTHING_HUGE;
}

void FarEnd::accessed(const Request& request, const Effect&) {
  if (request.space != Space::Global || !device_.ration || !is_huge(*request.region)) return;
  const std::optional<TestBuffer>& buffer = request.region->buffer;
  const u64 offset = request.offsets[first_lane(request.lanes)] - buffer->offset;
  const bool is_at_end = offset >= buffer->bytes - buffer->bytes / kShareOfEnd;
  has_read_huge_input_ |= buffer->is_read_only;
  if (buffer->is_read_only && is_at_end) reached_.insert(request.region);
  if (buffer->bytes > kLeastWrap) follow(request, offset);
}

void FarEnd::follow(const Request& request, u64 offset) {
  if (warp_ == nullptr || block_ != request.warp.block.id) {
    block_ = request.warp.block.id;
    warp_ = &request.warp;
    walks_.clear();
  }
  if (&request.warp != warp_) return;
  Walk& walk = walks_[request.warp.current];
  if (walk.region != request.region) walk = {request.region, offset, {}};
  const u64 before = std::exchange(walk.offset, offset);
  if (offset > before) {
    if (walk.steps.size() < kMostSteps && std::ranges::count(walk.steps, offset - before) == 0)
      walk.steps.push_back(offset - before);
    return;
  }
  for (const u64 step : walk.steps) {
    const u64 wrap = before + step - offset;
    const bool has_wrapped = wrap >= kLeastWrap && std::has_single_bit(wrap) && before < wrap &&
                             wrap < request.region->buffer->bytes;
    if (!has_wrapped) continue;
    const int lane = first_lane(request.lanes);
    request.warp.fail(
        FindingKind::WrappedIndex, request.thread_lane(lane),
        text("This loop moves on by ", step, " bytes at a time, but now it is back at ",
             request.describe(lane), ". That is 2^", std::countr_zero(wrap),
             " bytes before its next place, so it never gets to the rest of the buffer."));
  }
}

}  // namespace sim
