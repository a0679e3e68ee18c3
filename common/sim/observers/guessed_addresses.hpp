// Tells the accesses whose places may follow from a guess. They show nothing about the program.
#pragma once

#include <unordered_map>

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"
#include "sim/program/steering.hpp"

namespace sim {

class GuessedAddresses {
 public:
  bool include(const Request& request) {
    const Warp& warp = request.warp;
    if (!warp.device.ration->needs_missing_values) return false;
    const auto [known, is_new] = by_instruction_.try_emplace(warp.current);
    if (is_new) {
      known->second = depends_on_global_loads(*warp.block.grid.launch.kernel, *warp.frame->routine,
                                              request.instruction.memory.base);
    }
    return known->second;
  }

 private:
  std::unordered_map<const Instruction*, bool> by_instruction_;
};

}  // namespace sim
