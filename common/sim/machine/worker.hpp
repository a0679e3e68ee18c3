#pragma once

#include "sim/machine/device.hpp"
#include "sim/machine/grid.hpp"
#include "sim/machine/speculation.hpp"

namespace sim {

/// One thread's part of a Speculation. It has a device of its own, which shares only memory,
/// textures and the sealed report with the real one.
class Worker {
 public:
  explicit Worker(Speculation& speculation);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  void run();
  void adopt(std::unique_ptr<Observer> observer);

  /// Call before each access to global memory. Returns the lanes of a store that would be a race,
  /// unless they store the value that is there already.
  LaneMask claim(const Request& request);
  /// Takes over an atomic that has to be applied in the order of the blocks.
  bool defer(const Request& request);
  /// Call now and then while a block loops.
  void note_long_block();

  const Counters& counters(std::size_t line) const { return counters_[line]; }
  /// Orders the workers' blocks as one core would run them.
  u64 turn() const { return chunk_.first; }

  Device device;

 private:
  struct DeferredUpdate {
    Row offsets, operands;
    const Instruction* instruction;
    Region* region;
    Claims* claims;
    LaneMask lanes;
  };

  void run_cluster(u64 number);
  RegionPlan& plan_for(const Request& request, RegionPlan::Kind kind);
  void apply_deferred();

  Speculation& speculation_;
  std::vector<std::unique_ptr<Observer>> observers_;
  std::vector<Counters> counters_;
  Grid grid_;
  std::optional<Cluster> cluster_;
  Chunk chunk_{0, 0};
  std::unordered_map<const Region*, RegionPlan*> plans_;
  std::array<std::pair<const Region*, RegionPlan*>, 16> recent_plans_{};
  RegionPlan* last_plan_ = nullptr;
  std::vector<DeferredUpdate> deferred_;
  u64 updates_of_chunk_ = 0;
};

}  // namespace sim
