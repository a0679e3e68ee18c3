// Tells whether each sampled kernel that works its way through an input can get to its end.
//
// A sort reads its keys once to count them and once more to move them, and a sample checks the
// values of neither kernel. But if no block reads more than the busiest of the sample, a grid that
// is too small shows. So does an index that wraps around, since the last block does run.
#pragma once

#include <map>

#include "sim/machine/observer.hpp"
#include "sim/observers/guessed_addresses.hpp"

namespace sim {

class InputSweeps : public Observer {
 public:
  void block_started(Block& block) override;
  void accessed(const Request& request, const Effect& effect) override;

  /// Unless the call `has_ended`, the latest kernel may have more to read.
  bool falls_short(bool has_ended) const;

 private:
  /// What one block has read.
  struct Stretch {
    u64 begin = ~u64{0}, end = 0, bytes = 0;
  };

  /// What all the launches of one kernel have read of one input. Offsets are within that input.
  struct Sweep {
    bool stops_early() const;
    bool is_continued_by(const Sweep& other) const {
      return other.begin > begin && other.end > end;
    }

    u64 input_bytes = 0;
    u64 begin = ~u64{0}, end = 0;
    std::map<u64, Stretch> by_block;      ///< By id.
    std::map<u64, u64> capacity_by_task;  ///< By serial number.
    bool is_matrix = false;
    bool is_sampled = false;
    bool ends_with_last_blocks = false;  ///< One of the last two has read furthest.
    bool has_first_block = false, has_last_block = false;
    bool draws_places = false;     ///< A sample of such blocks all work at the front.
    bool follows_guesses = false;  ///< Then it shows nothing.
    bool is_under_way = false;     ///< No other kernel has started since its latest read.
  };

  std::map<const Region*, std::map<const Kernel*, Sweep>> sweeps_;
  GuessedAddresses guessed_addresses_;
  const Kernel* latest_kernel_ = nullptr;
  bool has_child_grids_ = false;  ///< Those of left-out blocks are unknown.
};

}  // namespace sim
