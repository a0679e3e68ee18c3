#pragma once

#include <map>
#include <mutex>

#include "sim/machine/observer.hpp"

namespace sim {

/// Adds instructions and the cost of memory requests to the counters of their lines.
class WorkCounter : public Observer {
 public:
  bool counts_instructions() const override { return true; }
  void issued(Warp& warp, std::span<const Instruction> stretch, LaneMask path,
              LaneMask lanes) override;
  void accessed(const Request& request, const Effect& effect) override;

  bool allows_speculation() const override { return true; }
  void join(Worker& worker) override;
  void speculation_ended(bool is_kept) override;

 private:
  /// A managed page is fetched for the block that one core would have run first.
  struct Touch {
    u64 turn;
    Counters* line;
  };

  void count_page_faults(const Request& request);

  std::mutex mutex_;
  std::map<std::pair<Region*, u64>, Touch> touches_;
  WorkCounter* of_real_device_ = nullptr;
};

}  // namespace sim
