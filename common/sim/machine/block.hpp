#pragma once

#include <map>

#include "sim/machine/warp.hpp"
#include "sim/machine/warpgroup.hpp"
#include "sim/machine/watchdog.hpp"

namespace sim {

class Cluster;
class Grid;
struct Task;

/// How an instruction takes part in a barrier: Instruction::variant.
enum BarrierMode : u32 {
  kBarrierAligned = 1,  ///< All threads must use the same instruction, as with __syncthreads().
  kBarrierCounted = 2,  ///< The second input is a number of threads.
  kBarrierArriveOnly = 4,
  kBarrierCount = 8,  ///< This and the next two reduce a predicate, the last input.
  kBarrierAnd = 16,
  kBarrierOr = 32,
};

/// The warps and the shared memory of one thread block. It is used again for later blocks.
class Block {
 public:
  Block(Grid& grid, Cluster& cluster, u32 rank);
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void start(Dim3 at);
  /// Runs until all threads have exited, or it is another block's turn. False if none could run.
  bool run();
  bool has_exited() const { return live_threads_ == 0; }
  /// Throws KernelAborted if threads wait for others of this block. Call it when none can run.
  void fail_if_stuck();

  void arrive_at_barrier(Warp& warp, const Instruction& instruction, LaneMask lanes);
  void note_exit(Warp& warp, LaneMask lanes);

  /// Exiting before a barrier is allowed, going around it is not. Returns one of the `exited` lanes
  /// that ran code which follows `instruction`, or -1.
  int lane_that_went_around(const Warp& warp, LaneMask exited, const Instruction& instruction);

  Grid& grid;
  Cluster& cluster;
  const u32 rank;
  const bool in_cluster;  ///< With other blocks.
  const u32 thread_count;
  const u32 slot;  ///< Small, and unique among the blocks that exist. Observers keep state by it.
  Dim3 position;
  u64 index = 0;            ///< In the grid.
  u32 serial = 0;           ///< Unique among the grids that may run at the same time.
  u64 id = 0;               ///< Unique in the whole run.
  u32 barriers_passed = 0;  ///< Of those that all threads share.
  Region shared;
  std::deque<Warp> warps;
  std::vector<Warpgroup> warpgroups;
  Watchdog watchdog;
  bool yielded = false;      ///< A thread waits for another.
  bool interrupted = false;  ///< The schedule wants others to run.
  /// Where undefined values in shared and local memory first came from, by their state bytes.
  std::unordered_map<const u8*, const Instruction*> stored_undefined;
  std::shared_ptr<Task> last_child;         ///< In the block's default stream.
  std::map<u64, MbarrierRecord> mbarriers;  ///< By address.
  bool lets_dependents_start = false;       ///< By griddepcontrol.launch_dependents, in any thread.
  bool has_awaited_primary = false;         ///< Likewise by griddepcontrol.wait.
  u32 unawaited_copies = 0;
  u32 cluster_phases_seen = 0;  ///< Of the cluster's barrier, by any thread of the block.

 private:
  struct Barrier {
    const Instruction* first = nullptr;
    ThreadId first_thread = 0;
    u32 expected = 0;  ///< Zero for all threads that have not exited.
    u32 threads = 0;
    u32 true_predicates = 0;
    std::array<LaneMask, kMaxBlockThreads / kWarpSize> arrived{};
    Clock known;  ///< Only where there is a thread count.
  };

  bool is_complete(const Barrier& barrier) const;
  void release(Barrier& barrier);
  void check_exited_threads(const Barrier& barrier);

  u32 live_threads_ = 0;
  std::array<Barrier, 16> barriers_;
  std::span<Barrier> used_barriers_{barriers_.data(),
                                    0};  ///< Up to the highest that any thread has arrived at.
  std::vector<Warp*> turn_order_;
  Warp* last_finished_ = nullptr;
  std::map<std::pair<const Instruction*, const Instruction*>, bool> follows_;
};

}  // namespace sim
