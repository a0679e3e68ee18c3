// Where the sectors of a launch come from: the L1 cache, the L2 cache or the device's memory.
#pragma once

#include <list>
#include <map>
#include <unordered_map>

#include "sim/memory/region.hpp"
#include "sim/timing/launch_time.hpp"

namespace sim {

/// One warp's request, in the terms of the caches.
struct GlobalAccess {
  const Row& addresses;
  LaneMask lanes;
  const Region* region;  ///< Null for local memory.
  u32 line;              ///< Of the source.
  u32 block;             ///< Its serial number.
  bool writes, is_atomic, uses_l1;
  bool is_aggregated;  ///< ptxas makes one atomic of the lanes' if they have the same address.
};

class GlobalTraffic {
 public:
  explicit GlobalTraffic(const GpuRates& gpu);

  /// `is_spread` if the sample comes from all over the grid, and not only from its start.
  void begin_launch(const Occupancy& occupancy, bool is_spread);
  /// `number` is its place in the order in which a GPU starts them.
  void begin_block(u64 number);

  struct Service {
    double latency = 0;
    u32 lines = 0;  ///< Of 128 bytes.
  };
  /// Adds to the demand on the port, the L2 cache and its atomics. `warp_clock` counts the lines
  /// that the warp has touched.
  Service serve(const GlobalAccess& access, u32& warp_clock, Demand& demand);

  /// Adds what only the whole launch shows to the demand of each source line: the traffic of
  /// memory, and atomics that queue for one place. The sample was one part in `scale` of it.
  void end_launch(double scale, std::vector<Demand>& lines);

  /// The cycles for which a copy or a fill keeps memory or the L2 cache busy.
  double transfer(const Region& region, u64 bytes, bool writes);

 private:
  struct CacheLine {
    u64 number;
    u32 block, warp_clock;
    u8 in_l1, loaded, stored;  ///< A bit for each sector.
  };
  struct Stream {
    double bytes = 0;  ///< That each block touched for the first time.
    u64 lowest = ~u64{0}, highest = 0;
    u32 line = 0;
  };
  struct RegionUse {
    Stream loads, stores;
    double l2_share = 0;  ///< That earlier work has left in the cache.
    double lines_at_random = 0, lines = 0;
    double atomics = 0;                ///< In sectors, and again for each further lane at one word.
    std::map<u64, u64> first_atomics;  ///< The address of each block's, by its number.
  };
  struct Queue {
    double operations = 0;
    u32 blocks = 0, last_block = ~u32{0}, line = 0;
    const Region* region = nullptr;
  };
  using Queues = std::unordered_map<u64, Queue>;

  RegionUse& use_of(const Region& region);
  double touch(const GlobalAccess& access, u64 number, u8 sectors, u32 warp_clock, Demand& demand);
  double queue_atomics(const GlobalAccess& access);
  double footprint(const Region& region, const Stream& stream) const;
  void add_longest(const Queues& queues, u32 width, double rate, double scale,
                   std::vector<Demand>& lines);
  void add_moving_queue(const Region& region, const RegionUse& use, double scale,
                        std::vector<Demand>& lines) const;
  double share_in_l2(const Region& region) const;
  void keep_in_l2(const Region& region, double bytes);

  const GpuRates& gpu_;
  ZeroedArray<CacheLine> table_;
  std::unordered_map<const Region*, RegionUse> uses_;
  Queues words_, kibibytes_;
  /// The addresses of regions and how much of each was used, the most recent first.
  std::list<std::pair<u64, double>> in_l2_;
  Stream local_;  ///< All that local memory has sent to the L2 cache or fetched from it.
  double blocks_ = 0, blocks_begun_ = 0, blocks_at_once_ = 0, stack_bytes_ = 0;
  u64 block_number_ = 0;
  double l1_bytes_ = 0, lines_of_block_ = 0, lines_of_warp_ = 0, lines_held_ = 0;
  bool is_spread_ = false;
};

}  // namespace sim
