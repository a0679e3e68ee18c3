#pragma once

#include "sim/machine/block.hpp"
#include "sim/machine/turns.hpp"

namespace sim {

/// Blocks that run at the same time and can reach each other's shared memory. In an ordinary launch
/// each block is a cluster of its own. It is used again for later clusters.
class Cluster {
 public:
  explicit Cluster(Grid& grid);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  enum class Pause : u8 { Finished, Waiting, Interrupted };

  void start(u64 index, Turn first_turn);
  /// The position may lie outside the grid.
  void start_at(Dim3 place, Turn first_turn);
  /// Runs until all threads have exited, some wait for another cluster, or the schedule steps in.
  Pause run();

  // The two halves of barrier.cluster. Threads that have exited count as arrived.
  void arrive(Warp& warp, LaneMask lanes, bool releases);
  void wait(Warp& warp, const Instruction& instruction, LaneMask lanes);
  void note_exit(Warp& warp, LaneMask lanes);
  u32 arrivals_of(const Warp& warp, int lane) const {
    return completed_phases_ + has_lane(warp.arrived_in_cluster, lane);
  }

  std::deque<Block> blocks;  ///< By rank.
  Dim3 position;
  Turn turn;

 private:
  void complete_if_all_arrived();
  void pass(Warp& warp, const Path& path);

  Grid& grid_;
  std::vector<Block*> turn_order_;
  u32 live_threads_ = 0;
  u32 arrived_threads_ = 0;
  u32 completed_phases_ = 0;
  Clock known_now_, known_at_completion_;
};

}  // namespace sim
