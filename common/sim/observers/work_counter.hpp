#pragma once

#include "sim/machine/observer.hpp"

namespace sim {

/// Adds instructions and the cost of memory requests to the counters of their lines.
class WorkCounter : public Observer {
 public:
  bool follows_instructions() const override { return true; }
  void executing(Warp& warp, const Instruction& instruction, LaneMask path,
                 LaneMask lanes) override;
  void accessed(const Request& request, const Effect& effect) override;
};

}  // namespace sim
