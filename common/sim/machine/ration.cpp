#include "sim/machine/ration.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"

namespace sim {
namespace {

constexpr u64 kClustersForEstimate = 8;
constexpr u64 kStepsForEstimate = 100'000;
constexpr u64 kMostInSample = 144;  // So that half of it is still enough to tell a gap.
// A block with a larger share of a problem that needs such a run would not finish anyway.
constexpr u64 kFewestForLongRun = 16;

bool suits_leaps(const Grid& grid) {
  const std::optional<Ration>& ration = grid.device.ration;
  const Kernel& kernel = *grid.launch.kernel;
  return ration && ration->leaps && ration->sampled_grids == 0 &&
         kernel.communication != Communication::None && !kernel.waits_in_library &&
         !kernel.calls_runtime && !grid.launch.cooperative && grid.launch.cluster().volume() == 1;
}

// CUB's blocks wait for those before them. Any other block may get far before it has to wait.
bool has_blocks_that_run_alone(const Grid& grid) {
  const Kernel& kernel = *grid.launch.kernel;
  return grid.device.ration && !kernel.calls_runtime &&
         (grid.launch.cooperative || !kernel.waits_in_library);
}

}  // namespace

void Ration::give_up() const {
  stop();
  std::abort();
}

void Ration::run_out() {
  has_run_out = true;
  give_up();
}

void Ration::need_missing_values() {
  needs_missing_values = true;
  if (!guesses) give_up();
}

Admission::Admission(Grid& grid, u64 clusters)
    : grid_(grid),
      clusters_(clusters),
      first_step_(grid.device.steps),
      favours_last_(has_blocks_that_run_alone(grid) && grid.device.ration->steps_for_last_blocks),
      starts_backwards_(favours_last_ ||
                        (grid.device.ration && grid.device.ration->sampled_grids > 0 &&
                         grid.launch.kernel->communication == Communication::None)),
      may_leap_(suits_leaps(grid)) {
  std::optional<Ration>& ration = grid.device.ration;
  if (!ration) return;
  ration->awaits_last_block = has_blocks_that_run_alone(grid);
  if (favours_last_ && clusters >= kFewestForLongRun) {
    lent_steps_ = std::exchange(*ration->steps_for_last_blocks, 0);
    ration->last_step += lent_steps_;
  }
}

bool Admission::take(u64& number) {
  if (left() == 0) return false;
  number = is_sampling_ ? sample_.back() : next_++;
  if (is_sampling_) sample_.pop_back();
  if (may_leap_) number = (number + clusters_ - 1) % clusters_;
  return true;
}

u64 Admission::leave_out(u64 wanted) {
  const u64 count = std::min(wanted, left());
  next_ += count;
  return count;
}

bool Admission::note_finished(bool is_last) {
  Device& device = grid_.device;
  if (device.ration && favours_last_ && is_last) {
    device.ration->awaits_last_block = false;
    // The other blocks would see what this one did after the barrier.
    if (device.ration->has_opened_barrier) device.ration->give_up();
    const u64 unused = lent_steps_ - std::min(lent_steps_, device.steps - first_step_);
    device.ration->last_step -= unused;
    *device.ration->steps_for_last_blocks += unused;
  }
  if (may_leap_) return false;
  if (!device.ration || !device.ration->samples || is_sampling_ || ++finished_ == clusters_)
    return false;
  const u64 used = device.steps - first_step_;
  if (finished_ < kClustersForEstimate && used < kStepsForEstimate) return false;
  const u64 steps_of_cluster = used / finished_ + 1;
  Ration& ration = *device.ration;
  const bool fits =
      device.steps + u128{steps_of_cluster} * (clusters_ - finished_) <= ration.last_step;
  if (fits && !ration.has_wrong_values && !ration.has_skipped_slots) return false;

  is_sampling_ = true;
  draw_sample(steps_of_cluster);
  const Kernel& kernel = *grid_.launch.kernel;
  if (ration.sampled_grids++ == 0) ration.sampled_task = grid_.task.serial;
  ration.sample_is_final = ration.sampled_grids == 1 &&
                           kernel.communication == Communication::None && !kernel.calls_runtime;
  return true;
}

bool Admission::keeps(u64 number) const {
  return number == 0 || number == clusters_ - 1 ||
         (stride_of_kept_ > 0 && number % stride_of_kept_ == 0);
}

/// The last cluster, which has the highest indices, and one at random from each equal stretch. If
/// clusters are short, the last but one runs too: the last may be a spare one that does no work.
void Admission::draw_sample(u64 steps_of_cluster) {
  const u64 rest = clusters_ - next_;
  const u64 steps = grid_.device.ration->steps_of_sample;
  const u64 affordable = steps / steps_of_cluster;
  // A later grid may be so small that much of it has been taken. Its sample must be spread too.
  if (grid_.device.ration->sampled_grids > 0 && affordable > 0)
    stride_of_kept_ = clusters_ / std::min(kMostInSample, affordable) + 1;
  if (rest == 0 || (favours_last_ && affordable == 0)) return;
  const u64 at_end = std::min<u64>(rest, affordable >= kClustersForEstimate ? 2 : 1);
  const u64 count = std::min({kMostInSample, rest - at_end, affordable});
  for (u64 index = 0; index < count; ++index) {
    const u64 stretch = (rest - at_end) / count;
    const u128 fraction = grid_.device.random.below(~u32{0});
    sample_.push_back(next_ + index * stretch + static_cast<u64>(fraction * stretch >> 32));
  }
  for (u64 number = clusters_ - at_end; number < clusters_; ++number) sample_.push_back(number);
}

}  // namespace sim
