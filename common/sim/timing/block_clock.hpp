// Follows one block, or one cluster, and works out what it asks of each unit and how long it would
// take with an SM to itself.
//
// Each warp has a clock, and each register a time at which its value is ready. ptxas moves
// instructions as early as their inputs allow, but not across a branch, and no load across a store
// that may be to the same place.
#pragma once

#include <deque>
#include <map>

#include "sim/machine/block.hpp"
#include "sim/machine/request.hpp"
#include "sim/timing/costs.hpp"
#include "sim/timing/global_traffic.hpp"

namespace sim {

class BlockClock {
 public:
  BlockClock(const GpuRates& gpu, GlobalTraffic& traffic) : gpu_(gpu), traffic_(traffic) {}

  void begin_launch(const Launch& launch);
  void begin_cluster(u64 number);

  // The events of an Observer.
  void executing(Warp& warp, const Instruction& instruction, LaneMask lanes);
  /// Returns how many cache lines the request has touched.
  u32 accessed(const Request& request);
  void block_met(const Block& block);
  void signalled(const Warp& warp);
  void awaited(const Warp& warp);

  /// Ends the cluster, and returns its time in cycles. Its demand is to count so many times,
  /// because only some of its warps have run.
  double finish(double times = 1);
  /// By Instruction::line.
  const std::vector<Demand>& lines() const { return lines_; }
  /// Spills are not in the PTX, so their cost is a guess from their size.
  bool guesses_spills() const { return spills_per_slot_ > 0; }

 private:
  /// Work that runs beside its warp, and is waited for in groups.
  struct Groups {
    void commit() { committed.push_back(latest); }
    double await(i64 left);

    double latest = 0;
    std::deque<double> committed;
  };

  struct WarpClock {
    void advance_to(double time) { floor = now = std::max(now, time); }

    double now = 0;
    double floor = 0;  ///< Nothing can start earlier.
    double last_global_store = 0, last_shared_store = 0;
    double start = 0;         ///< Of the current instruction.
    double* ready = nullptr;  ///< For each slot of `frame`.
    const Routine* routine = nullptr;
    const Cost* costs = nullptr;
    const Cost* cost = nullptr;
    u32 depth = 0;
    u32 lines_touched = 0;
    u32 requests = 0;  ///< Of the current instruction.
    u64 mbarrier = 0;  ///< The last that it looked at.
    Groups copies, products;
    std::deque<std::vector<double>> frames;
  };

  struct Phase {
    double start = 0;
    Demand demand;
  };

  WarpClock& clock_of(const Warp& warp) {
    return warps_[warp.block.rank * warps_of_block_ + warp.index];
  }
  void enter_frame(WarpClock& clock, const Frame& frame);
  void play_role(Warp& warp, const Instruction& instruction, WarpClock& clock, LaneMask lanes);
  void charge(const Warp& warp, u32 line, Unit unit, double cycles);
  double wavefronts_of(const Request& request, const Row& addresses, u32 bytes);
  double serve_shared(const Request& request, WarpClock& clock);
  GlobalTraffic::Service serve_global(const Request& request, WarpClock& clock);
  double end_phase(u32 rank, double times);

  const GpuRates& gpu_;
  GlobalTraffic& traffic_;
  const Kernel* kernel_ = nullptr;
  std::map<const Routine*, std::vector<Cost>> costs_;
  u32 warps_of_block_ = 0;
  double spills_per_slot_ = 0;
  std::vector<WarpClock> warps_;
  std::vector<Phase> phases_;  ///< Since each block's last barrier.
  std::vector<Demand> lines_;
  std::map<u64, double> arrivals_;  ///< The latest at each mbarrier, and at 0 at any other barrier.
  u32 cluster_serial_ = 0;
  Counters scratch_;
};

}  // namespace sim
