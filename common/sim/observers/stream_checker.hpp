#pragma once

#include <map>
#include <optional>

#include "sim/machine/observer.hpp"
#include "sim/machine/scheduler.hpp"

namespace sim {

/// A function that is given a stream must use its caller's buffers after the work that is in the
/// stream already, and before the work that comes next. This follows one call of such a function.
class StreamChecker : public Observer {
 public:
  explicit StreamChecker(Device& device) : device_(device) {}

  /// `start` stands for the caller's earlier work, and `end` for the later. With no end, the
  /// call turns out to have had no stream.
  void begin(const Task& start);
  void end(const Task* end);
  /// Reports what was out of order. Call it when all work has run.
  void conclude();

  void queued(const Task& task, const std::vector<TaskPtr>& after) override;
  void host_waited_for(const Task& task) override;
  void block_ended(Block& block) override;
  void accessed(const Request& request, const Effect& effect) override;
  void transferring(const Transfer& transfer) override;

 private:
  struct Use {
    Witness where;
    std::string what;
  };
  struct Node {
    std::vector<u64> after;
    bool follows_caller = false, precedes_caller = false;
    std::optional<Use> use = {};
    /// It is a kernel that may start before the caller's last one has ended.
    bool overlaps_caller = false, awaits_caller = false;
    bool comes_first = false;  ///< In the caller's stream, and the host has not waited for that.
  };

  /// The host's task that this one belongs to, unless a use of it is known already.
  Node* unused_node(const Task& task, const Region& region);
  void mark_preceding(u64 serial);

  Device& device_;
  std::map<u64, Node> nodes_;  ///< By the serial numbers of tasks.
  u64 start_ = 0;
  bool is_in_call_ = false;
  bool host_follows_caller_ = false;
};

}  // namespace sim
