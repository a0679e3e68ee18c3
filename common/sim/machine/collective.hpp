// Instructions that wait for the lanes in a member mask: shuffles, votes, __syncwarp and their kin.
#pragma once

#include "sim/machine/warp.hpp"

namespace sim {

/// The operands of one group of lanes, which may have come from different instructions.
struct Exchange {
  LaneMask lanes;
  std::array<Row, 3> in;  ///< Predicates are 0 or 1 in each lane.
  LaneMask undefined_in = 0;

  Row value;          ///< The first result.
  LaneMask flag = 0;  ///< The second, a predicate.
  LaneMask undefined = 0;
};

struct Collective {
  void (*compute)(Warp&, const Instruction&, Exchange&) = nullptr;
  /// In place of `compute`, for instructions that a whole warp executes as one, such as mma.
  Handler together = nullptr;
};

/// The handler of all collectives. The last input is the member mask.
void arrive_at_collective(Warp& warp, const Instruction& instruction, LaneMask lanes);

/// The handler of those that run together. They have no member mask.
void arrive_together(Warp& warp, const Instruction& instruction, LaneMask lanes);

template <Handler kHandler>
void run_together(Instruction& instruction) {
  static constexpr Collective kCollective{.together = kHandler};
  instruction.collective = &kCollective;
  instruction.flow = Flow::Waits;
  instruction.run = arrive_together;
}

/// Executes the collectives whose members have all arrived or exited.
void complete_collectives(Warp& warp);

}  // namespace sim
