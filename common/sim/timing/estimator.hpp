// Estimates how long a call would take on a GPU, from a sample of the blocks of each launch.
//
// The blocks that are left out leave their results unwritten. That does no harm until such a value
// decides an address or the length of a loop, and there the estimate stops. What it has by then is
// still a lower bound.
#pragma once

#include <set>

#include "sim/control.h"
#include "sim/machine/device.hpp"
#include "sim/program/steering.hpp"
#include "sim/timing/block_clock.hpp"
#include "sim/timing/call_time.hpp"

namespace sim {

class Cluster;

class Estimator : public Observer, public Sampler {
 public:
  using Stop = void (*)(const kernelcraft_sim_time*);

  /// Follows the device until conclude(). `steps` is about how many warp instructions it runs.
  Estimator(Device& device, u64 steps, Stop stop);

  /// Call when the device is idle. The texts last as long as this does.
  kernelcraft_sim_time conclude();

  bool takes_over(Task& task) override;

  bool follows_instructions() const override { return true; }
  void executing(Warp& warp, const Instruction& instruction, LaneMask, LaneMask lanes) override;
  void accessed(const Request& request, const Effect&) override;
  void transferring(const Transfer& transfer) override;
  void block_met(Block& block) override { clock_.block_met(block); }
  void signalled(Warp& warp, LaneMask, Clock&, bool) override { clock_.signalled(warp); }
  void awaited(Warp& warp, LaneMask, const Clock&) override { clock_.awaited(warp); }
  void queued(const Task& task, const std::vector<TaskPtr>& after) override;
  void host_waited_for(const Task& task) override { call_.host_waited_for(task); }
  void host_freed_memory() override { call_.freed_memory(); }

 private:
  /// Thrown to leave a block before its end.
  struct Cut {
    double times;     ///< What has run stands for so much more.
    const char* why;  ///< Null if that makes it as good as whole.
  };
  struct Sample {
    u64 number;
    double cycles;
    std::vector<Demand> lines;
  };

  struct EarlierLaunch {
    LaunchTime time;
    std::set<u64> written;
  };

  void estimate_launch(Task& task);
  std::vector<Sample> run_sample(Task& task);
  Sample run_cluster(Cluster& cluster, u64 number);
  void cut_if_too_long(const Warp& warp) const;
  [[noreturn]] void stop(const char* why);

  Device& device_;
  const GpuRates& gpu_;
  const u64 allowance_;
  const Stop stop_;
  GlobalTraffic traffic_;
  BlockClock clock_;
  CallTime call_;
  std::map<const Kernel*, Steering> steerings_;
  const Steering* steering_ = nullptr;
  /// By kernel, blocks and threads.
  std::map<std::tuple<const Kernel*, u64, u64>, EarlierLaunch> earlier_launches_;

  u64 steps_ = 0, steps_before_cluster_ = 0;
  const Warp* last_warp_ = nullptr;
  double warp_scale_ = 1;
  // Of the running launch.
  bool left_out_warps_ = false, reads_incomplete_ = false, writes_to_host_ = false;
  u64 host_bytes_ = 0;
  /// By address: the regions that blocks which were left out should have written.
  std::set<u64> incomplete_, written_;
  bool copies_incomplete_ = false, host_has_incomplete_ = false;
  bool is_rough_ = false;
  const char* why_stopped_ = nullptr;
  std::string place_;
};

}  // namespace sim
