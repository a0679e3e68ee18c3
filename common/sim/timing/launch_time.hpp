// The time of a launch, from what its blocks ask for and from how many of them run at once.
#pragma once

#include <string>
#include <vector>

#include "sim/machine/model.hpp"
#include "sim/timing/demand.hpp"

namespace sim {

struct Occupancy {
  Occupancy(const Launch& launch, const Model& model);

  double blocks;
  double warps_of_block;
  double blocks_of_sm;     ///< That the busiest SM gets in all.
  double resident_blocks;  ///< On that SM at once.
  double share_of_warps;   ///< That are resident, of those that the whole GPU has room for.
  double stack_bytes_of_block;
  double l1_bytes;  ///< What shared memory leaves of an SM's storage.
};

/// What all blocks of a launch would do, going by a sample.
struct LaunchWork {
  std::vector<Demand> lines;  ///< By Instruction::line.
  double block_cycles = 0;    ///< The sum of the times that they would take, each alone on its SM.
  double longest_block = 0;
};

struct LaunchTime {
  double ns = 0;
  double busy_ns = 0;  ///< The part that no other kernel could use at the same time.
  const char* bound = "launches";
  std::string kernel = {};
  SiteId site = 0;  ///< That costs the most of what bounds it.
};

LaunchTime time_of(const Launch& launch, const Occupancy& occupancy, const LaunchWork& work,
                   const GpuRates& gpu);

}  // namespace sim
