#pragma once

#include "sim/observers/ordering.hpp"

namespace sim {

/// Finds accesses that nothing orders, missing proxy fences, and shared memory that is used before
/// or after its block's time.
class RaceChecker : public Observer {
 public:
  explicit RaceChecker(Device& device) : device_(device) {}

  bool allows_speculation() const override { return true; }
  void join(Worker& worker) override;

  void block_started(Block& block) override { ordering_.start(block); }
  void block_ended(Block& block) override { check_visits_are_over(ordering_, block); }
  void accessed(const Request& request, const Effect& effect) override;
  void transferring(const Transfer& transfer) override;
  void lanes_met(Warp& warp, LaneMask lanes) override { ordering_.meet(warp, lanes); }
  void lanes_exchanged(Warp& warp, LaneMask lanes) override { ordering_.exchange(warp, lanes); }
  void block_met(Block& block) override;
  void fenced(Warp& warp, LaneMask lanes, Fence fence) override;
  void fenced_for_copies(Warp& warp, LaneMask lanes) override;
  void signalled(Warp& warp, LaneMask lanes, Clock& mailbox, bool release) override;
  void awaited(Warp& warp, LaneMask lanes, const Clock& mailbox) override;
  void shared_memory_opened(Block& block) override;

 private:
  Device& device_;
  Ordering ordering_;
};

}  // namespace sim
