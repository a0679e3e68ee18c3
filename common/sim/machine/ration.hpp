// A limit on the work of one call, for problems that are too large to simulate whole.
//
// A launch that would pass the limit runs a sample of its blocks. That is the beginning of a run
// that a GPU could make, so whatever goes wrong in it is the program's fault. What comes after it
// is different: it would see memory that the other blocks have not written. So the run goes on only
// while no address and no branch depends on that, and only bad addresses count from then on.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ptx/basics.hpp"

namespace sim {

class Grid;

struct Ration {
  static constexpr u64 kBytesOfStep = 32;  ///< What a copy or fill costs, beside an instruction.

  /// Ends the process. The findings so far hold, and the rest cannot be known.
  [[noreturn]] void give_up() const;
  /// The same, for want of steps or of the host's memory.
  [[noreturn]] void run_out();
  /// What the run does next depends on blocks that were left out. It ends, unless it `guesses`.
  void need_missing_values();
  /// Whether this task may now read what a left-out block had to write.
  bool follows_sample(u64 task) const {
    return has_opened_barrier || has_feigned_arrivals ||
           (sampled_grids > 0 && task != sampled_task);
  }

  u64 last_step = 0;  ///< Of Device::steps.
  std::function<void()> stop;
  u64 steps_of_sample = 1'500'000;  ///< For the blocks of one grid that are drawn at random.
  bool samples = true;              ///< Otherwise the run simply ends at the limit.
  /// The first grid that draws tickets is left to the TicketLeaper, and is not sampled at random.
  bool leaps = false;
  /// The test vouches that what the first tickets publish shows what all the others would.
  bool grows_evenly = false;
  bool guesses = false;  ///< See Guesser.
  /// If set, a grid starts with its last block, which runs alone, and these further steps are for
  /// such blocks. A loop that strides over the whole problem then gets to its end.
  std::optional<u64> steps_for_last_blocks{};
  /// The running grid could be treated so, or is, and its last block has not finished yet.
  bool awaits_last_block = false;
  /// Such a block has been let through a grid-wide barrier at which the others never arrived.
  bool has_opened_barrier = false;
  /// The last block of a sample has been told that all the others have finished. See LastArrival.
  bool has_feigned_arrivals = false;
  /// Blocks have drawn slots as if others had been left out. See SlotLeaper.
  bool has_skipped_slots = false;
  bool has_run_out = false;
  bool has_too_long_transfer = false;  ///< The steps ran out in a copy or fill.
  /// A later grid has read what a left-out block may have had to write, so values mean nothing.
  bool has_wrong_values = false;
  bool needs_missing_values = false;
  u32 sampled_grids = 0;
  u64 sampled_task = 0;          ///< The serial number of the first of them.
  bool sample_is_final = false;  ///< No other block of that grid could change what one has stored.
};

/// Decides which clusters of a grid run, by the order in which they would start.
class Admission {
 public:
  Admission(Grid& grid, u64 clusters);

  /// False once there are no more.
  bool take(u64& number);
  bool is_sampling() const { return is_sampling_; }
  u64 left() const { return is_sampling_ ? sample_.size() : clusters_ - next_; }

  /// After a sampled grid the run may end at any load, so its highest indices go first.
  bool starts_backwards() const { return starts_backwards_; }

  bool runs_clusters_singly() const { return favours_last_; }

  /// Then the last cluster starts first, to show that it draws from the same counter as the others.
  bool may_leap() const { return may_leap_; }
  /// Drops up to so many of the clusters that are next, and returns how many that were.
  u64 leave_out(u64 wanted);

  /// Call when a cluster has finished. True at the moment when the rest becomes a sample. Clusters
  /// that were taken and have not started should then be dropped, unless it keeps() them.
  bool note_finished(bool is_last);
  bool keeps(u64 number) const;

 private:
  void draw_sample(u64 steps_of_cluster);

  Grid& grid_;
  const u64 clusters_;
  const u64 first_step_;
  const bool favours_last_;  ///< See Ration::steps_for_last_blocks.
  const bool starts_backwards_;
  const bool may_leap_;
  u64 lent_steps_ = 0;
  u64 next_ = 0;
  u64 finished_ = 0;
  bool is_sampling_ = false;
  u64 stride_of_kept_ = 0;   ///< 0 if only the first and the last are kept.
  std::vector<u64> sample_;  ///< Taken from the back.
};

}  // namespace sim
