#pragma once

#include <chrono>
#include <mutex>

#include "sim/machine/observer.hpp"

namespace sim {

/// Says on standard error how far a run has come, once it has taken a few seconds.
class Progress : public Observer {
 public:
  explicit Progress(Device& device) : device_(device) {}

  void advanced(const Grid& grid, u64 finished_clusters) override;
  void looping(const Warp& warp, int lane) override;
  bool allows_speculation() const override { return true; }
  void join(Worker& worker) override;

  /// Call before the program goes on, and may print. The time until then counts.
  void pause();

 private:
  using Clock = std::chrono::steady_clock;

  bool is_due();
  void show(const std::string& kernel, const std::string& detail);

  Device& device_;
  std::mutex mutex_;
  std::optional<Clock::time_point> resumed_;
  Clock::duration before_{}, elapsed_{};
  Clock::duration next_ = std::chrono::seconds(3);
  u64 finished_blocks_ = 0;
  bool has_advised_ = false, is_on_screen_ = false;
};

}  // namespace sim
