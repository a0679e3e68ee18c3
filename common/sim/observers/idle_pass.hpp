// Notices a kernel after a sample that has loads, and makes none of them.
//
// The largest problems have a power of two of tiles, so a count that is too narrow for them wraps
// around to 0. The pass over that many partial results then does nothing. Where the run cannot be
// followed to its end, that is the only sign of the mistake.
#pragma once

#include <map>

#include "sim/machine/observer.hpp"

namespace sim {

class IdlePass : public Observer {
 public:
  explicit IdlePass(Device& device) : device_(device) {}

  void block_started(Block& block) override;
  void accessed(const Request& request, const Effect& effect) override;

  /// Among the grids before the latest.
  bool was_seen() const;

 private:
  struct Pass {
    bool should_read = false;
    /// A single block that does nothing at all may only be there for a remainder.
    bool has_a_purpose = false;
    bool has_read = false;
  };

  Device& device_;
  std::map<u64, Pass> passes_;  ///< By the serial number of the task.
};

}  // namespace sim
