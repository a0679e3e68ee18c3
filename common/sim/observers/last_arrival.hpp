// Lets the last block of a sample find that it is the last of the whole grid to finish.
//
// In a single-pass reduction, each block counts itself in, and the one that completes the count
// adds up the partial results. No block of a sample would ever get to do that.
#pragma once

#include <unordered_set>

#include "sim/machine/observer.hpp"

namespace sim {

class LastArrival : public Observer {
 public:
  void accessed(const Request& request, const Effect& effect) override;

 private:
  /// Of the running grid.
  struct Count {
    u64 task = 0;  ///< By serial number.
    u64 address = 0;
    std::unordered_set<u32> have_stored{}, have_arrived{};  ///< Blocks, by serial number.
    bool is_irregular = false;  ///< Not every block stores, and then adds 1 to the same counter.
    bool is_advanced = false;
  };

  Count count_;
};

}  // namespace sim
