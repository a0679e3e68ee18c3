#include "sim/observers/guesser.hpp"

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/request.hpp"

namespace sim {
namespace {

// A guess may make a loop endless. And the first and the last blocks of a grid tell the most.
constexpr u64 kStepsOfGuessing = 3'000'000;
constexpr u64 kStepsOfSample = 200'000;

}  // namespace

void Guesser::reading_unwritten(const Request& request) {
  if (!device_.ration->follows_sample(request.warp.block.grid.task.serial)) return;
  for (const int lane : Lanes{request.not_fully_defined}) {
    for (u32 byte = 0; byte < request.instruction.memory.bytes; ++byte) {
      if (request.state(lane)[byte] & kDefined) continue;
      request.bytes(lane)[byte] = 0;
      request.state(lane)[byte] |= kDefined;
    }
  }
}

void Guesser::keep_to_budget() {
  Ration& ration = *device_.ration;
  if (!ration.needs_missing_values) return;
  if (!last_step_) {
    last_step_ = device_.steps + kStepsOfGuessing;
    ration.last_step += kStepsOfGuessing;
    ration.steps_of_sample = kStepsOfSample;
  }
  if (device_.steps > *last_step_) ration.run_out();
}

}  // namespace sim
