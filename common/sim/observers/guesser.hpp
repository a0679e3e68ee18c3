// Lets a call go on where its addresses and branches depend on blocks that were left out, by taking
// all that they would have written to be zero. That is a harmless count, offset or key.
//
// Nothing that goes wrong in such a run is the program's fault. It is made only to see how far the
// later kernels read: a grid that is too small is too small whatever the values are.
#pragma once

#include <optional>

#include "sim/machine/observer.hpp"

namespace sim {

class Guesser : public Observer {
 public:
  explicit Guesser(Device& device) : device_(device) {}

  void block_started(Block&) override { keep_to_budget(); }
  void looping(const Warp&, int) override { keep_to_budget(); }
  void reading_unwritten(const Request& request) override;

 private:
  void keep_to_budget();

  Device& device_;
  std::optional<u64> last_step_;  ///< Set once the run would have had to end without guesses.
};

}  // namespace sim
