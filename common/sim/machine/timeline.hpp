#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "sim/machine/value_notes.hpp"
#include "sim/memory/history.hpp"
#include "sim/report/report.hpp"

namespace sim {

enum class AgentKind : u8 { Copy, Wgmma };

/// The device's logical time, and who each thread of the current era is. An era ends when a launch
/// comes after all earlier work: nothing from before can race any more.
class Timeline {
 public:
  static constexpr u32 kMaxBlocks = 1U << 22;

  Time now() const { return now_; }
  Time era_start() const { return era_start_; }
  Time tick();

  /// A grid from the host starts, knowing `known`; and later completes with all its descendants.
  /// Opening gives true if the grid comes after all work so far. Transfers count as grids here.
  bool open_host_grid(const Clock& known);
  void close_host_grid(u32 grid, const Clock& known);
  void forget_open_grids() { open_grids_ = 0; }

  u32 add_grid(const std::string& kernel, Dim3 grid, Dim3 block);
  /// The blocks of a cluster must be added in a row, by rank.
  u32 add_block(u32 grid, u64 index, u32 rank = 0);
  /// A name for asynchronous work that ends in order. It is a warp of its own, in no real block.
  ThreadId add_agent(ThreadId starter, AgentKind kind = AgentKind::Copy);
  bool is_wgmma(ThreadId agent) const;
  /// For messages: "copy" or "wgmma".
  const char* work_of(ThreadId agent) const { return is_wgmma(agent) ? "wgmma" : "copy"; }
  u32 cluster_of(ThreadId thread) const {
    return block_of(thread) - blocks_[block_of(thread)].rank;
  }
  u32 grid_of(ThreadId thread) const { return blocks_[block_of(thread)].grid; }
  Witness witness(ThreadId thread, SiteId site) const;
  Witness witness(const AccessRecord& record) const {
    return witness(record.thread, site_of(record));
  }
  SiteId site_of(const AccessRecord& record) const {
    return record.flags & kNoted ? notes[record.site].site : record.site;
  }
  /// Whether the access is among those that the clock knows of.
  bool covers(const Clock& clock, const AccessRecord& record) const;

  ValueNotes notes;

 private:
  struct GridEntry {
    std::string kernel;
    Dim3 grid, block;
  };
  struct BlockEntry {
    u64 index;
    u32 grid, rank;
  };
  struct AgentEntry {
    ThreadId starter;
    AgentKind kind;
  };

  Time now_ = 1;
  Time era_start_ = 1;
  u32 open_grids_ = 0;
  std::vector<std::pair<u32, Time>> not_awaited_;  ///< Completed grids that no launch has followed.
  std::vector<GridEntry> grids_;
  std::vector<BlockEntry> blocks_;
  std::unordered_map<ThreadId, AgentEntry> agents_;
  ThreadId next_agent_ = 0;
};

}  // namespace sim
