#include "sim/machine/watchdog.hpp"

#include "ptx/text.hpp"
#include "sim/machine/worker.hpp"

namespace sim {

void Watchdog::inspect(Warp& warp, int lane) {
  Device& device = warp.device;
  if (device.ration && device.steps > device.ration->last_step) device.ration->run_out();
  if (device.worker) device.worker->note_long_block();
  device.observers.tell(&Observer::looping, warp, lane);
  if (device.changes != changes_seen_) {
    changes_seen_ = device.changes;
    steps_at_last_change_ = steps;
  } else {
    // Comparing with the state at the last power of two finds a cycle of any length.
    u64 state = mix(device.changes, warp.first_thread);
    for (const Warp& member : warp.block.warps) state = mix(state, member.fingerprint());
    if (state == saved_state_ && !polled_) {
      warp.fail(FindingKind::EndlessLoop, lane,
                "This loop never ends: the block is back in a state that it was in before.");
    }
    if (std::has_single_bit(loops_)) {
      saved_state_ = state;
      polled_ = false;
    }
  }
  if (!device.max_block_steps || steps < *device.max_block_steps) return;
  if (steps - steps_at_last_change_ > steps / 2) {
    warp.fail(FindingKind::EndlessLoop, lane,
              text("This loop does not seem to end: its block has executed ",
                   steps - steps_at_last_change_, " warp instructions without changing memory."));
  }
  unsupported("a block that executes more than ", *device.max_block_steps,
              " warp instructions; if the loop here does end, raise KERNELCRAFT_SIM_MAX_STEPS");
}

}  // namespace sim
