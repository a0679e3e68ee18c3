#pragma once

#include "sim/machine/observer.hpp"
#include "sim/machine/undefined.hpp"
#include "sim/machine/worker.hpp"

namespace sim {

/// Follows values that must not be used: undefined ones, and those of an unfinished wgmma.
class RegisterChecker : public Observer {
 public:
  bool follows_doubtful_registers() const override { return true; }
  bool allows_speculation() const override { return true; }
  void join(Worker& worker) override { worker.device.observers.attach(*this); }

  void executing(Warp& warp, const Instruction& instruction, LaneMask path,
                 LaneMask lanes) override {
    if (warp.holds_undefined && instruction.guard != kNoSlot) {
      require_defined(warp, instruction.guard, path, "decides a branch");
    }
    if (warp.wgmma.fences != 0) follow_wgmma_registers(warp, instruction, lanes);
    if (warp.holds_undefined && lanes != 0 && instruction.flow == Flow::Next) {
      propagate_undefined(warp, instruction, lanes);
    }
  }
};

}  // namespace sim
