#pragma once

#include <map>

#include "sim/memory/clock.hpp"
#include "sim/program/kernel.hpp"

namespace sim {

/// A cp.async that has read its source. It lands as late as the program allows, so that a missing
/// wait shows.
struct AsyncCopy {
  static constexpr u32 kMaxBytes = 16;
  using Bytes = std::array<u8, kMaxBytes>;

  const Instruction* instruction;
  LaneMask lanes;
  Row destinations;
  std::array<u32, kWarpSize> groups;
  std::array<Bytes, kWarpSize> data, states;
};

struct AsyncCopies {
  std::vector<AsyncCopy> in_flight;
  std::array<u32, kWarpSize> committed_groups{};
  ThreadId agent = kNoAgent;  ///< Of the copies that signal an mbarrier.
  Time signalled = 0;         ///< All of those have landed before this.
};

/// A warp's bulk copies to global memory.
struct BulkStores {
  ThreadId reader = kNoAgent, writer = kNoAgent;
  std::map<int, std::vector<Time>> commits;  ///< By lane.
};

/// What the checks know about an mbarrier. Its counts are in shared memory.
struct MbarrierRecord {
  struct Phase {
    Clock known;
    bool has_copy = false;  ///< That no thread has waited for yet.
  };

  Phase current, completed;
  ThreadId agent = kNoAgent;  ///< Of the bulk copies that signal it.
};

}  // namespace sim
