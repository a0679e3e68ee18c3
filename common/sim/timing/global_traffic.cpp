#include "sim/timing/global_traffic.hpp"

#include <utility>

namespace sim {
namespace {

constexpr u32 kLineBytes = 128, kBytesOfSector = 32, kKibibyte = 1024;
constexpr u32 kFewestForSpan = 8;  // Sampled blocks that show where all of them go.
constexpr u64 kTableLines = 1 << 18;
// A sector is kept near the SMs that use it as well as near its memory, so only half is room.
constexpr double kUsableL2 = 0.5;

/// Memory is read 64 bytes at a time.
u8 whole_pairs(u8 sectors) { return (sectors & 3 ? 3 : 0) | (sectors & 12 ? 12 : 0); }

double bytes_of(const Region& region) {
  return static_cast<double>(region.buffer ? region.buffer->bytes : region.size);
}

}  // namespace

GlobalTraffic::GlobalTraffic(const GpuRates& gpu) : gpu_(gpu), table_(kTableLines) {}

void GlobalTraffic::begin_launch(const Occupancy& occupancy, bool is_spread) {
  uses_.clear();
  words_.clear();
  kibibytes_.clear();
  blocks_ = occupancy.blocks;
  blocks_begun_ = 0;
  blocks_at_once_ = std::min(blocks_, occupancy.resident_blocks * gpu_.multiprocessors);
  stack_bytes_ = blocks_at_once_ * occupancy.stack_bytes_of_block;
  local_ = {};
  is_spread_ = is_spread;
  l1_bytes_ = occupancy.l1_bytes;
  lines_of_block_ = l1_bytes_ / kLineBytes / occupancy.resident_blocks;
  lines_of_warp_ = lines_of_block_ / occupancy.warps_of_block;
}

void GlobalTraffic::begin_block(u64 number) {
  block_number_ = number;
  ++blocks_begun_;
  lines_held_ = 0;
}

GlobalTraffic::RegionUse& GlobalTraffic::use_of(const Region& region) {
  const auto [entry, is_new] = uses_.try_emplace(&region);
  if (is_new) entry->second.l2_share = share_in_l2(region);
  return entry->second;
}

GlobalTraffic::Service GlobalTraffic::serve(const GlobalAccess& access, u32& warp_clock,
                                            Demand& demand) {
  std::array<u64, kWarpSize> numbers;
  std::array<u8, kWarpSize> sectors;
  u32 count = 0;
  for (const int lane : Lanes{access.lanes}) {
    const u64 number = access.addresses[lane] / kLineBytes;
    u32 index = count;
    while (index > 0 && numbers[index - 1] != number) --index;
    if (index == 0) {
      numbers[count] = number;
      sectors[count] = 0;
      index = ++count;
    }
    sectors[index - 1] |= 1 << access.addresses[lane] % kLineBytes / kBytesOfSector;
  }
  Service service{.lines = count};
  warp_clock += count;
  u32 all_sectors = 0;
  for (u32 index = 0; index < count; ++index) {
    service.latency = std::max(service.latency,
                               touch(access, numbers[index], sectors[index], warp_clock, demand));
    all_sectors += std::popcount(sectors[index]);
  }
  if (access.region) {
    RegionUse& use = use_of(*access.region);
    use.lines += count;
    if (count > kWarpSize / 2 && !std::is_sorted(numbers.begin(), numbers.begin() + count))
      use.lines_at_random += count;
  }
  if (access.is_atomic) {
    const double depth = queue_atomics(access);
    demand[Unit::Atomics] +=
        std::max<double>(all_sectors, depth) / gpu_.scattered_atomics * gpu_.cycles_per_ns;
  }
  return service;
}

/// Warps run here one after another, but on a GPU side by side. So a line counts as still in the
/// L1 cache if it was used when the clocks of both warps showed about the same.
double GlobalTraffic::touch(const GlobalAccess& access, u64 number, u8 sectors, u32 warp_clock,
                            Demand& demand) {
  CacheLine& line = table_[(number + mix(0, number / kTableLines)) % kTableLines];
  const bool was_seen = line.number == number;
  if (!was_seen || line.block != access.block) {
    line = {number, access.block, warp_clock, 0, 0, 0};
    ++lines_held_;
  }
  const double age = std::abs(1.0 * warp_clock - std::exchange(line.warp_clock, warp_clock));
  if (lines_held_ > lines_of_block_ && age > 2 * lines_of_warp_) line.in_l1 = 0;
  // Earlier blocks on the same SM have fetched a small table.
  const bool is_table = access.region && bytes_of(*access.region) <= l1_bytes_ / 2 &&
                        blocks_ > 4 * gpu_.multiprocessors;
  const bool may_hit = access.uses_l1 && !access.writes;
  const u8 missing = !may_hit ? sectors : is_table ? 0 : sectors & ~line.in_l1;
  if (access.uses_l1) line.in_l1 |= sectors;
  if (missing == 0) return gpu_.l1_latency;

  const double bytes = std::popcount(missing) * kBytesOfSector;
  const double lone = 1 / (access.writes ? gpu_.scattered_stores : gpu_.scattered_loads);
  demand[Unit::Port] += bytes / gpu_.port_bytes;
  if (!access.is_atomic)
    demand[Unit::L2] += std::max(bytes / gpu_.l2_cache_bytes, lone) * gpu_.cycles_per_ns;

  if (!access.region) local_ = {.bytes = local_.bytes + bytes, .line = access.line};
  u8& known = access.writes ? line.stored : line.loaded;
  const u8 fresh = (access.writes ? sectors : whole_pairs(sectors)) & ~known;
  known |= fresh;
  if (fresh == 0 || !access.region) return gpu_.l2_latency;
  RegionUse& use = use_of(*access.region);
  Stream& stream = access.writes ? use.stores : use.loads;
  stream.bytes += std::popcount(fresh) * kBytesOfSector;
  stream.lowest = std::min(stream.lowest, number * kLineBytes);
  stream.highest = std::max(stream.highest, (number + 1) * kLineBytes);
  stream.line = access.line;
  // If all blocks together ask for more than there is, most find what another has fetched.
  const double first_to_ask = bytes_of(*access.region) / (stream.bytes / blocks_begun_ * blocks_);
  const double from_memory = std::min(1.0, first_to_ask) * (1 - use.l2_share);
  return gpu_.l2_latency + from_memory * (gpu_.memory_latency - gpu_.l2_latency);
}

/// Returns the most lanes that have the same address.
double GlobalTraffic::queue_atomics(const GlobalAccess& access) {
  std::array<u64, kWarpSize> addresses;
  auto* end = addresses.begin();
  for (const int lane : Lanes{access.lanes}) *end++ = access.addresses[lane];
  std::sort(addresses.begin(), end);
  if (access.is_aggregated && addresses[0] == end[-1]) end = addresses.begin() + 1;
  const auto join = [&](Queue& queue) {
    ++queue.operations;
    queue.blocks += std::exchange(queue.last_block, access.block) != access.block;
    queue.line = access.line;
    queue.region = access.region;
  };
  RegionUse& use = use_of(*access.region);
  use.first_atomics.try_emplace(block_number_, addresses[0]);
  u32 depth = 0, deepest = 0;
  for (const auto* at = addresses.begin(); at != end; ++at) {
    const bool is_first = at == addresses.begin();
    depth = !is_first && at[-1] == *at ? depth + 1 : 1;
    deepest = std::max(deepest, depth);
    join(words_[*at]);
    if (!is_first && depth == 1 && at[-1] / kBytesOfSector == *at / kBytesOfSector) continue;
    ++use.atomics;
    join(kibibytes_[access.region->base + (*at - access.region->base) / kKibibyte]);
  }
  return deepest;
}

/// The sample's blocks are spread evenly, so the whole launch reaches a little beyond them.
double GlobalTraffic::footprint(const Region& region, const Stream& stream) const {
  if (stream.bytes == 0) return 0;
  const auto span = static_cast<double>(stream.highest - stream.lowest);
  if (blocks_begun_ >= blocks_) return span;
  if (blocks_begun_ < kFewestForSpan || !is_spread_) return bytes_of(region);
  return std::min(bytes_of(region), span * (blocks_begun_ + 1) / (blocks_begun_ - 1));
}

void GlobalTraffic::add_longest(const Queues& queues, u32 width, double rate, double scale,
                                std::vector<Demand>& lines) {
  double longest = 0;
  u32 line = 0;
  std::unordered_map<const Region*, double> totals;
  for (const auto& [place, queue] : queues) {
    // A place that most of the sample's blocks use is one that most of all blocks use.
    const bool is_common = queue.blocks > 1 && 2 * queue.blocks >= blocks_begun_;
    const double on_average = (totals[queue.region] += queue.operations * scale) /
                              std::ceil(bytes_of(*queue.region) / width);
    const double length = std::max(queue.operations * (is_common ? scale : 1), on_average);
    if (length > longest) std::tie(longest, line) = std::pair(length, queue.line);
  }
  if (longest == 0) return;
  double& cycles = lines[line][Unit::Atomics];
  cycles = std::max(cycles, longest / rate * gpu_.cycles_per_ns);
}

/// If the addresses of atomics rise with the blocks, those that run at once crowd a narrow stretch.
void GlobalTraffic::add_moving_queue(const Region& region, const RegionUse& use, double scale,
                                     std::vector<Demand>& lines) const {
  const auto& firsts = use.first_atomics;
  if (firsts.size() < kFewestForSpan ||
      !std::ranges::is_sorted(firsts, {}, [](const auto& first) { return first.second; })) {
    return;
  }
  const double stretch = std::max(use.stores.bytes / blocks_begun_,
                                  footprint(region, use.stores) * blocks_at_once_ / blocks_);
  const double rate = gpu_.atomics_on_one_kib * std::max(1.0, stretch / kKibibyte);
  double& cycles = lines[use.stores.line][Unit::Atomics];
  cycles = std::max(cycles, use.atomics * scale / rate * gpu_.cycles_per_ns);
}

void GlobalTraffic::end_launch(double scale, std::vector<Demand>& lines) {
  add_longest(words_, sizeof(u32), gpu_.atomics_on_one_word, scale, lines);
  add_longest(kibibytes_, kKibibyte, gpu_.atomics_on_one_kib, scale, lines);

  std::vector<std::pair<const Region*, RegionUse>> uses(uses_.begin(), uses_.end());
  std::ranges::sort(uses, {}, [](const auto& each) { return each.first->base; });
  const auto distinct = [&](const Region& region, const Stream& stream) {
    return std::min(stream.bytes * scale, footprint(region, stream));
  };
  double all_bytes = 0;
  for (const auto& [region, use] : uses)
    all_bytes += std::max(distinct(*region, use.loads), distinct(*region, use.stores));
  const double room = kUsableL2 * gpu_.l2_bytes;
  const double pushed_out = std::max(0.0, 1 - room / all_bytes);
  if (stack_bytes_ > room) {
    lines[local_.line][Unit::Memory] +=
        local_.bytes * scale * (1 - room / stack_bytes_) / gpu_.memory_bytes * gpu_.cycles_per_ns;
  }
  for (const auto& [region, use] : uses) {
    add_moving_queue(*region, use, scale, lines);
    for (const Stream* stream : {&use.loads, &use.stores}) {
      const double once = distinct(*region, *stream);
      if (once == 0) continue;
      // Blocks that share data in a pattern run at about the same time. At random they do not.
      const double again = (stream->bytes * scale - once) * use.lines_at_random / use.lines *
                           std::max(0.0, 1 - room / once);
      const double moved =
          stream == &use.stores ? pushed_out : std::max(pushed_out, 1 - use.l2_share);
      lines[stream->line][Unit::Memory] +=
          (once * moved + again) / gpu_.memory_bytes * gpu_.cycles_per_ns;
    }
    keep_in_l2(*region, std::max(distinct(*region, use.loads), distinct(*region, use.stores)));
  }
}

double GlobalTraffic::transfer(const Region& region, u64 bytes, bool writes) {
  const auto size = static_cast<double>(bytes);
  const double cached =
      writes ? std::min(1.0, kUsableL2 * gpu_.l2_bytes / size) : share_in_l2(region);
  keep_in_l2(region, size);
  return size * std::max((1 - cached) / gpu_.memory_bytes, 1 / gpu_.l2_cache_bytes) *
         gpu_.cycles_per_ns;
}

/// A kernel that starts again at the front of a region finds only its end, and pushes that out.
double GlobalTraffic::share_in_l2(const Region& region) const {
  double since = 0;
  for (const auto& [base, bytes] : in_l2_) {
    since += bytes;
    if (base == region.base) return std::clamp(2 - since / (kUsableL2 * gpu_.l2_bytes), 0.0, 1.0);
  }
  return 0;
}

void GlobalTraffic::keep_in_l2(const Region& region, double bytes) {
  std::erase_if(in_l2_, [&](const auto& entry) { return entry.first == region.base; });
  in_l2_.emplace_front(region.base, bytes);
}

}  // namespace sim
