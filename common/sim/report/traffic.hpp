#pragma once

#include "model/counters.hpp"
#include "ptx/basics.hpp"

namespace sim {

/// One request, kept so that it can be drawn.
struct Sample {
  u32 cost = 0;
  u32 bytes = 0;           ///< For one lane.
  u32 lanes_together = 0;  ///< How many neighbouring lanes can be served at once.
  LaneMask lanes = 0;
  Row addresses{};
  u64 chunk = ~u64{0};  ///< Tells which of the workers' samples came first.
};

using kernelcraft::Traffic;

/// What one source line did in one kernel.
struct Counters : kernelcraft::Counts {
  /// For each of kTrafficCounters, the first of the requests that cost the most.
  std::array<Sample, kernelcraft::kTrafficCounters.size()> costliest;
};

/// The different addresses of a request, and the sectors that they lie in.
struct Coverage {
  u32 addresses = 0, sectors = 0;
};
Coverage coverage_of(const Row& addresses, LaneMask lanes);
/// Of a request that consists of four stretches of so many bytes.
Coverage coverage_of(std::array<u64, 4> starts, u64 stretch_bytes, u32 lane_bytes);

/// Each adds one request in which `lanes` access `bytes` bytes at their `addresses`.
void count_sectors(Counters& counters, const Row& addresses, LaneMask lanes, u32 bytes, bool store,
                   Coverage coverage);
void count_wavefronts(Counters& counters, const Row& addresses, LaneMask lanes, u32 bytes,
                      bool store);
void count_constant_load(Counters& counters, const Row& addresses, LaneMask lanes);

/// One request for consecutive bytes of global memory.
void count_contiguous(Traffic& traffic, u64 bytes);

}  // namespace sim
