#pragma once

#include <functional>
#include <map>
#include <set>

#include "sim/machine/observer.hpp"

namespace sim {

/// Bytes of managed or pinned memory that host code has used.
struct HostAccess {
  u64 address, bytes;
  bool writes;
  const void* code = nullptr;  ///< Just past the start of the instruction, if that is known.
};

/// Queued work runs only when the host waits. So what the host does in the meantime comes first
/// here, and is kept until the work that was queued before it has run.
class HostRaceChecker : public Observer {
 public:
  explicit HostRaceChecker(Device& device) : device_(device) {}

  void queued(const Task& task, const std::vector<TaskPtr>& after) override;
  void accessed(const Request& request, const Effect& effect) override;
  void transferring(const Transfer& transfer) override;
  bool allows_speculation() const override {
    return reads_.empty() && writes_.empty() && contended_.bytes == 0;
  }

  void note(const HostAccess& access);
  /// Call when no work is in flight.
  void forget_accesses();

  /// Other threads of the host update these bytes atomically, at any time.
  void set_contended(u64 address, u64 bytes) { contended_ = {address, bytes, true}; }
  /// Host code has changed them with an instruction that is not atomic.
  void report_plain_update();

  /// Finds the source line of a HostAccess's code.
  std::function<SiteId(const void*)> site_of;

 private:
  struct Entry {
    u64 end;
    u64 last_queued;  ///< The serial number of the last task before it.
    const void* code;
    bool writes;
  };
  using Entries = std::map<u64, Entry>;  ///< By address. They do not overlap.

  static const Entry* find_later(const Entries& entries, u64 address, u64 bytes, const Task& task);
  /// What the host did to these bytes after queueing the task, if that conflicts. Or else null.
  const Entry* conflict(u64 address, u64 bytes, bool writes, const Task& task) const;
  /// "wrote at main.cu:12".
  std::string describe(const Entry& entry) const;
  bool is_contended(u64 address, u64 bytes) const;

  Device& device_;
  Entries reads_, writes_;
  u64 last_queued_ = 0;
  std::set<u64> polling_tasks_;  ///< That have looked at a flag which the host can set.
  HostAccess contended_{0, 0, true};
};

}  // namespace sim
