// Everything that the simulator has to tell: findings, its own limits, and counts.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "sim/report/traffic.hpp"

namespace sim {

/// A line of source. Site 0 is the unknown place.
struct Site {
  std::string file;
  u32 line = 0;

  auto operator<=>(const Site&) const = default;
};
using SiteId = u32;

enum class FindingKind : u8 {
  OutOfBounds,
  Misaligned,
  UseAfterFree,
  InvalidFree,
  HostPointerOnDevice,
  DevicePointerOnHost,
  UninitializedRead,
  SharedRace,
  GlobalRace,
  DivergentBarrier,
  BadWarpMask,
  Deadlock,
  EndlessLoop,
  StackOverflow,
  Assertion,
  Trap,
  FailedDeviceLaunch,
  AbsentBlock,
  UnfinishedCopy,
  MissingProxyFence,
  BadDescriptor,
  UnfinishedWgmma,
  MissingWgmmaFence,
  BadRegisterCount,
  WrongStream,
  HostRace,
  UncheckedError,
  MissingWait,
  UnsetVariable,
  WrappedIndex,
};

inline constexpr const char* kStreamCure =
    "Work in different streams may run at the same time. Put both in one stream, or make the later "
    "wait for an event that is recorded after the earlier.";

/// A thread at a line.
struct Witness {
  SiteId site = 0;
  std::string kernel;  ///< Empty for the host.
  Dim3 block{0, 0, 0};
  Dim3 thread{0, 0, 0};
};

struct Finding {
  FindingKind kind;
  std::string message;
  Witness where = {};
  std::optional<Witness> other = {};
  std::string cure = {};           ///< Empty for the kind's usual one.
  const char* schedule = nullptr;  ///< Filled in by the report.
};

/// How much the order in which a kernel's threads run can matter, if it has no data race.
enum class Communication : u8 {
  None,
  Atomics,     ///< They use what atomics return, or strong loads and stores.
  Handshakes,  ///< They also fence, acquire, release or wait.
};

struct LaunchRecord {
  std::string kernel;
  Dim3 grid, block, cluster;
  u64 shared_bytes;
  u32 registers, stack_bytes;
  u64 stream;
  bool from_device, from_graph;
  Communication communication;
};

struct CopyRecord {
  const char* direction;
  u64 bytes;
  u64 stream;
  bool pinned, asynchronous;
  bool duplex = false;  ///< May run beside an earlier copy that goes the other way.
};

/// Thrown where a speculative run meets something that needs the exact one.
struct Misspeculation {};

class Report {
 public:
  Report() { site_id({}); }

  SiteId site_id(const Site& site);
  const Site& site(SiteId id) const { return sites_[id]; }
  std::string describe(SiteId site) const;

  /// The address stays valid for the life of the report.
  Counters& counters(const std::string& kernel, SiteId site) { return lines_[{site, kernel}]; }

  /// Whether add() would keep a finding about these lines. Lets callers skip writing the message.
  bool is_new(FindingKind kind, SiteId one, SiteId other) const;
  /// True once for each subject, until clear(). For findings whose lines take long to work out.
  bool is_first_time_for(const void* subject);
  void add(Finding finding);
  void add(LaunchRecord launch);
  void add(const CopyRecord& copy);
  void add_unsupported(const std::string& what, SiteId site = 0);
  /// For what is harmless as it stands, but worth knowing. One is kept for each line.
  void add_note(SiteId site, std::string message);
  /// Findings that the program may yet take back. They are in json(), in case it crashes first.
  void set_provisional(std::vector<Finding> findings);
  void confirm_provisional();
  void note_graph_launch() { ++graph_launch_count_; }
  void note_module_load() { ++module_load_count_; }
  void note_timing() { timed_ = true; }

  std::size_t finding_count() const { return seen_.size(); }
  bool was_timed() const { return timed_; }
  bool has_unread() const { return !unread_.empty(); }
  std::string json() const;
  /// The findings and limits that this function has not returned before.
  std::string unread_text();
  void clear();

  /// While several threads read the report, whatever would change it throws Misspeculation.
  bool is_sealed = false;
  /// The name of the schedule that findings come from now, unless that is the usual one.
  const char* schedule = nullptr;
  /// May end the run instead, if the finding cannot be trusted.
  std::function<void(const Finding&)> before_finding;
  /// Told of each finding that is kept, while the machine is still in the state that caused it.
  std::function<void(const Finding&)> on_finding;

  struct Failure {
    SiteId site;
    std::string message;
  };
  /// The latest call of the host that failed, whether or not the program looked at its error.
  std::optional<Failure> last_failure;

 private:
  using FindingKey = std::tuple<FindingKind, SiteId, SiteId>;

  std::vector<Site> sites_;
  std::map<Site, SiteId> site_ids_;
  std::map<std::pair<SiteId, std::string>, Counters> lines_;
  std::vector<Finding> provisional_, findings_;
  std::set<FindingKey> seen_;
  std::set<const void*> subjects_;
  std::set<SiteId> racing_;
  std::set<std::pair<std::string, SiteId>> unsupported_;
  std::map<SiteId, std::string> notes_;
  std::deque<LaunchRecord> launches_;
  std::deque<CopyRecord> copies_;
  u64 launch_count_ = 0;
  u64 copy_count_ = 0;
  u64 graph_launch_count_ = 0;
  u64 module_load_count_ = 0;
  bool timed_ = false;
  std::string unread_;
};

const char* name_of(FindingKind kind);

}  // namespace sim
