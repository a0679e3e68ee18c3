// Follows a sample's way to the far end of a test's huge buffers, where indices overflow.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "sim/control.h"
#include "sim/machine/observer.hpp"

namespace sim {

class FarEnd : public Observer {
 public:
  explicit FarEnd(Device& device) : device_(device) {}

  /// Only inputs count: a right answer may leave the end of an output or of its scratch memory
  /// alone. Each of those that must be read whole has to be reached, or any other if there is none.
  kernelcraft_sim_reach reach() const;

  /// Stops a kernel in which the offset of a loop wraps around.
  void accessed(const Request& request, const Effect& effect) override;

 private:
  /// Of one load or store, through its warp's loops.
  struct Walk {
    const Region* region = nullptr;
    u64 offset = 0;
    std::vector<u64> steps;  ///< The different ones that it has made forwards.
  };

  void follow(const Request& request, u64 offset);

  Device& device_;
  bool has_read_huge_input_ = false;
  std::unordered_set<const Region*> reached_;
  // One warp of the running block stands for all.
  u64 block_ = 0;
  const Warp* warp_ = nullptr;
  std::unordered_map<const Instruction*, Walk> walks_;
};

}  // namespace sim
