// Sees what host code does to managed and pinned memory while work that may use it is queued.
//
// Between calls of the runtime those pages are protected. The first access to each tells its
// address, and comparing the page with a copy tells all that was written. To see further reads, the
// page is protected again after each instruction, for as long as a budget lasts.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "sim/observers/host_race_checker.hpp"
#include "sim/runtime/graph.hpp"

namespace sim {

class PageWatch {
 public:
  PageWatch(Device& device, HostRaceChecker& checker) : device_(device), checker_(checker) {}

  /// Watches what the work may use, until its task has started.
  void add(const TaskPtr& task, const Work& work);
  /// Watches for stores that are not atomic. Zero bytes end that.
  void set_contended(u64 address, u64 bytes);

  /// The runtime is entered, and needs the memory itself. Tells the checker what was seen.
  void suspend();
  void resume();

  /// From the handler of SIGSEGV. False if the address is none of these.
  bool let_through(u64 address, void* context);
  /// From the handler of SIGTRAP. False if this thread was not let through for one instruction.
  bool end_step(void* context);
  /// A system call would fail on a protected page, where a load or a store only pauses.
  static void touch_for_system_call(const void* start, std::size_t bytes, bool writes);

 private:
  struct Pages {
    u64 begin, end;

    auto operator<=>(const Pages&) const = default;
  };
  struct Touch {
    std::vector<HostAccess> reads;
    bool is_readable = false;
    std::unique_ptr<std::array<u8, Region::kPageBytes>> before;  ///< Null until it is written.
    const void* writer = nullptr;                                ///< See HostAccess::code.
  };

  void add_region(const TaskPtr& task, u64 address, u64 bytes);
  void report_writes(u64 page, const Touch& touch);

  Device& device_;
  HostRaceChecker& checker_;
  std::map<Pages, TaskPtr> watched_;  ///< With the last task that may use them.
  HostAccess contended_{0, 0, true};
  u32 depth_ = 0;  ///< Of calls into the runtime.

  std::mutex mutex_;  ///< For the rest, which any thread's fault may use.
  std::vector<Pages> protected_;
  std::map<u64, Touch> touches_;  ///< By page.
  u32 steps_taken_ = 0;
  bool saw_plain_update_ = false;
};

}  // namespace sim
