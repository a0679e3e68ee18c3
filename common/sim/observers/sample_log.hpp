#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "sim/machine/observer.hpp"
#include "sim/machine/ration.hpp"
#include "sim/observers/exact_writes.hpp"
#include "sim/program/steering.hpp"

namespace sim {

/// Follows a run that has a ration. It notes which bytes of a test's buffers were written, and ends
/// the run where it would be steered by what a left-out block may have had to write.
class SampleLog : public Observer {
 public:
  struct Writes {
    ByteRanges ranges;
    ByteRanges::Range forgotten{};  ///< Its values were given up, to save the host's memory.
    u64 first_task = 0;             ///< By serial number.
    bool has_several_tasks = false;
    /// By id: those that were drawn at random, and all that used atomics.
    std::unordered_set<u64> sampled_blocks, updating_blocks;
    u64 end = 0;  ///< Of the highest bytes that were written.
    /// The same, if only a sampled grid has stored here, and its last block furthest. No block that
    /// was left out would store beyond that, or the grid's first block would have done so too.
    std::optional<u64> end_of_stores;
    bool ends_with_last_block = false;
  };

  struct Reads {
    ByteRanges::Range span{~u64{0}, 0};  ///< From the lowest byte to the highest.
    bool ends_with_last_block = false;
    u64 bytes = 0;
    std::unordered_set<u64> blocks;  ///< By id.
    std::unordered_map<u64, u64> sampled_blocks_by_task;
    bool is_copied = false;
  };

  explicit SampleLog(Device& device) : device_(device) {}

  void block_started(Block& block) override;
  void block_ended(Block& block) override { exact_.block_ended(block); }
  void accessed(const Request& request, const Effect& effect) override;
  void transferring(const Transfer& transfer) override;

  /// The one that is in force, or was until close().
  const Ration& ration() const;

  /// Lifts the ration and stops following. The questions below can be asked from then on.
  void close();
  bool ran_whole() const { return spent_.sampled_grids == 0; }
  /// Its ranges are in order, and do not touch.
  const Writes& writes_to(const Region& region);
  /// Whether what has been written there is what the whole run would have left.
  bool is_final(const Region& region);
  /// The part of which that is true.
  ByteRanges exact_part_of(const Region& region);
  /// Whether it means nothing that parts of it are unwritten: a fill has reached them, tickets were
  /// skipped, or the first block did not run, and may be the only one that writes there.
  bool has_leapt(const Region& region) {
    if (region.buffer->filled_on_demand) return true;
    const bool may_lack_writer =
        spent_.steps_for_last_blocks && writes_[&region].ranges.all().empty();
    return (spent_.leaps || may_lack_writer) && !ran_whole();
  }

  /// Whether the places that were written there stand for those of the whole run, whatever the
  /// values.
  bool shows_coverage(const Region& region);

  /// Of an input.
  const Reads& reads_of(const Region& region) { return reads_[&region]; }
  /// The fewest blocks of a sample that read it, or 0 unless they stand for all that would.
  u64 random_readers_of(const Region& region);

 private:
  void note_read(const Request& request);
  void check_update_follows_store(const Request& request);
  void note_wrong_read(const Request& request);
  bool draws_slots(const Request& request);
  void note_pages(const Request& request);
  void forget_middles();
  bool reads_forgotten_values(const Request& request);
  Writes& note(const Region& region, const Task& task);

  Device& device_;
  std::unordered_map<const Region*, Writes> writes_;
  std::unordered_map<const Region*, Reads> reads_;
  std::unordered_map<const Kernel*, Steering> steerings_;
  std::unordered_set<u64> pages_;  ///< That stores have made the host provide.
  std::deque<u64> latest_pages_;
  bool are_blocks_independent_ = true;  ///< In no grid does one act on what others have done.
  const Kernel* drawing_kernel_ = nullptr;
  ExactWrites exact_;
  Ration spent_;
};

}  // namespace sim
