// Lets the blocks of a sample fill late slots of a list.
//
// Blocks that reserve their slots from a counter get the first ones, whichever of them run. So the
// counter is moved on after each draw, as if the left-out blocks had taken theirs in between.
#pragma once

#include "sim/machine/observer.hpp"

namespace sim {

class SlotLeaper : public Observer {
 public:
  void accessed(const Request& request, const Effect& effect) override;
};

}  // namespace sim
