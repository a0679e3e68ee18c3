#pragma once

#include "sim/machine/cluster.hpp"
#include "sim/machine/delayed_writes.hpp"
#include "sim/machine/model.hpp"
#include "sim/machine/ration.hpp"

namespace sim {

/// A running kernel. Clusters become resident one after another, and the schedule decides which
/// of them runs.
class Grid {
 public:
  Grid(Device& device, Task& task, Schedule schedule);
  ~Grid();
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;

  /// Runs until all blocks have finished, which gives true, or until one of them has to wait.
  bool run();
  bool is_sampled() const { return admission_.is_sampling(); }
  Admission& admission() { return admission_; }
  u64 finished_clusters() const { return finished_; }
  /// All of them, until the rest becomes a sample.
  u64 clusters_that_run() const { return finished_ + residents_.size() + admission_.left(); }
  /// Throws KernelAborted if threads wait for their warpgroup. Call it when all others poll in
  /// vain.
  void fail_if_warpgroup_is_stuck() const;
  std::vector<const Block*> running_blocks() const;
  /// GlobalMemory::find, but quicker for the few regions that a kernel keeps using.
  Region* region_at(u64 address);
  u64 blocks_not_started() const { return admission_.left() * launch.cluster().volume(); }
  const std::vector<u8>& initial_shared_state() const { return initial_shared_state_; }

  Device& device;
  Task& task;
  const Launch& launch;
  const u32 id;
  const Dim3 clusters;
  Turns turns;
  DelayedWrites delayed_writes;
  Region parameters;
  std::vector<Counters*> lines;  ///< Where the work of each source line is counted.
  Region* workspace = nullptr;   ///< For the grid-wide barrier of a cooperative launch.

  /// The last work in each stream or event that threads of this grid have created.
  std::vector<std::shared_ptr<Task>> handles;

 private:
  struct Resident {
    u64 number;  ///< In the order of starting.
    Turn first_turn;
    std::unique_ptr<Cluster> cluster;  ///< Null until it first runs.
  };

  void prepare_shared_state();
  void admit_clusters();
  Resident& choose();
  u64 place_of(const Resident& resident) const;  ///< In the grid, as against the order of starts.
  void retire(Resident& resident);

  struct KnownRegion {
    u64 base = 0, size = 0;
    Region* region = nullptr;
  };

  std::array<KnownRegion, 4> known_regions_;
  u64 regions_learnt_ = 0, releases_seen_ = 0;
  Admission admission_;
  u64 capacity_ = 0;  ///< In clusters.
  u64 running_ = 0, finished_ = 0;
  std::vector<Resident> residents_;
  std::vector<std::unique_ptr<Cluster>> spare_clusters_;
  std::vector<u8> initial_shared_state_;
};

}  // namespace sim
