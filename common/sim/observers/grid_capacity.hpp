// Tells whether the grids so far have enough blocks to read all of an input.
//
// A sort cannot be followed past its first kernels, since all places depend on what those count.
// But if no block reads more than the busiest of the sample, a grid that is too small shows there.
#pragma once

#include <map>

#include "sim/machine/observer.hpp"
#include "sim/machine/ration.hpp"

namespace sim {

class GridCapacity : public Observer {
 public:
  void block_started(Block& block) override;
  void accessed(const Request& request, const Effect& effect) override;

  /// Of the grids before the latest, if one of them was a sample.
  bool falls_short(const Ration& ration) const;

 private:
  struct Input {
    u64 bytes = 0;
    bool has_end_read = false;
    std::map<u64, u64> read_by_block;     ///< By id.
    std::map<u64, u64> capacity_by_task;  ///< By serial number.
  };

  std::map<const Region*, Input> inputs_;
  u64 latest_task_ = 0;
  bool has_child_grids_ = false;  ///< Those of left-out blocks are unknown.
};

}  // namespace sim
