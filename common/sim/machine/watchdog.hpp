#pragma once

#include "ptx/basics.hpp"

namespace sim {

class Warp;

/// Stops a block that will never finish.
class Watchdog {
 public:
  /// Call at each backward branch. Throws KernelAborted if the block repeats itself, or if it
  /// passes the device's limit, where there is one.
  void note_loop(Warp& warp, int lane) {
    if (++loops_ % kLoopsPerInspection == 0) inspect(warp, lane);
  }

  /// The block has read something that others may change, so repeating itself proves nothing.
  void note_poll() { polled_ = true; }

  u64 steps = 0;  ///< Warp instructions so far.

 private:
  static constexpr u64 kLoopsPerInspection = 1 << 14;

  void inspect(Warp& warp, int lane);

  u64 loops_ = 0;
  u64 saved_state_ = 0;
  u64 changes_seen_ = 0;
  u64 steps_at_last_change_ = 0;
  bool polled_ = false;
};

}  // namespace sim
