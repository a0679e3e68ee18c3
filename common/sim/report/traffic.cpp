#include "sim/report/traffic.hpp"

#include <algorithm>

#include "ptx/rows.hpp"

namespace sim {
namespace {

constexpr u32 kSectorBytes = 32;
constexpr u32 kBanks = 32;
constexpr u32 kBankBytes = 4;

/// Calls `visit` with each different value of `address >> shift` among the lanes.
template <class Visit>
void for_each_distinct(const Row& addresses, LaneMask lanes, u32 shift, Visit visit) {
  // A hash table with open addressing, at most half full.
  constexpr u32 kSlots = 64;
  std::array<u64, kSlots> values;
  u64 taken = 0;
  for (const int lane : Lanes{lanes}) {
    const u64 value = addresses[lane] >> shift;
    u32 slot = value * 0x9e3779b97f4a7c15 >> 58;
    while ((taken >> slot & 1) && values[slot] != value) slot = (slot + 1) % kSlots;
    if (taken >> slot & 1) continue;
    taken |= u64{1} << slot;
    values[slot] = value;
    visit(value);
  }
}

/// Idle lanes take the address of the lane before them, so that they add nothing to a count.
const Row& without_gaps(const Row& addresses, LaneMask lanes, Row& spare) {
  u64 previous = addresses[first_lane(lanes)];
  for (int lane = 0; lane < kWarpSize; ++lane)
    spare[lane] = previous = has_lane(lanes, lane) ? addresses[lane] : previous;
  return spare;
}

bool partners_agree(const Row& addresses, LaneMask lanes, int distance) {
  for (const int lane : Lanes{lanes}) {
    const int partner = lane ^ distance;
    if (has_lane(lanes, partner) && addresses[partner] != addresses[lane]) return false;
  }
  return true;
}

/// Whether all lanes stay within one pass over the banks from the first, as most requests do.
bool is_within_one_row(const Row& addresses) {
  const u64 start = addresses[0] / kBankBytes * kBankBytes;
  return bits_of_any_lane([&](std::size_t lane) { return addresses[lane] - start; }) <
         u64{kBanks} * kBankBytes;
}

/// Whether all 32 lanes have banks of their own, as they do in a padded tile.
bool has_every_bank(const Row& addresses) {
  u32 banks = 0;
  for (const u64 address : addresses) banks |= 1U << (address / kBankBytes % kBanks);
  return banks == ~u32{0};
}

/// The most different words that these lanes need from any one bank.
u32 deepest_bank(const Row& addresses, LaneMask lanes, u32 bytes) {
  std::array<u8, kBanks> depth{};
  u8 deepest = 0;
  // Wide accesses are aligned, so two that share any bank share their first one.
  const u32 shift = std::countr_zero(std::max(bytes, kBankBytes));
  for_each_distinct(addresses, lanes, shift, [&](u64 unit) {
    deepest = std::max(deepest, ++depth[(unit << shift) / kBankBytes % kBanks]);
  });
  return deepest;
}

}  // namespace

Coverage coverage_of(const Row& sparse, LaneMask lanes) {
  Row spare;
  const Row& addresses = lanes == kAllLanes ? sparse : without_gaps(sparse, lanes, spare);
  // Mostly the addresses never fall, and then it is enough to count where neighbours differ.
  u64 falls = 0, repeats = 0, in_same_sector = 0;
  const auto compare = [&](u64 before, u64 after) {
    falls |= after - before;
    repeats += before == after;
    in_same_sector += (before ^ after) / kSectorBytes == 0;
  };
  constexpr std::size_t kWholeVectors = 28;
  for (std::size_t lane = 0; lane < kWholeVectors; ++lane)
    compare(addresses[lane], addresses[lane + 1]);
  for (std::size_t lane = kWholeVectors; lane + 1 < kWarpSize; ++lane)
    compare(addresses[lane], addresses[lane + 1]);
  if (static_cast<i64>(falls) >= 0)
    return {static_cast<u32>(kWarpSize - repeats), static_cast<u32>(kWarpSize - in_same_sector)};

  Coverage coverage;
  for_each_distinct(addresses, lanes, 0, [&](u64) { ++coverage.addresses; });
  for_each_distinct(addresses, lanes, std::countr_zero(kSectorBytes),
                    [&](u64) { ++coverage.sectors; });
  return coverage;
}

Coverage coverage_of(std::array<u64, 4> starts, u64 stretch_bytes, u32 lane_bytes) {
  for (const auto& [low, high] : {std::pair{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}}) {
    if (starts[low] > starts[high]) std::swap(starts[low], starts[high]);
  }
  u64 bytes = 0, sectors = 0, covered = 0;
  for (const u64 start : starts) {
    const u64 end = start + stretch_bytes;
    bytes += end - std::max(start, covered);
    sectors += round_up(end, kSectorBytes) / kSectorBytes -
               std::max(start, round_up(covered, kSectorBytes)) / kSectorBytes;
    covered = end;
  }
  return {static_cast<u32>(bytes >> std::countr_zero(lane_bytes)), static_cast<u32>(sectors)};
}

void count_sectors(Counters& counters, const Row& addresses, LaneMask lanes, u32 bytes, bool store,
                   Coverage coverage) {
  Traffic& traffic = store ? counters.global_stores : counters.global_loads;
  const auto [wanted, sectors] = coverage;
  ++traffic.requests;
  traffic.cost += sectors;
  traffic.ideal_cost += round_up(u64{wanted} * bytes, kSectorBytes) / kSectorBytes;
  Sample& costliest = counters.costliest[kernelcraft::traffic_index(false, store)];
  if (sectors > costliest.cost) costliest = {sectors, bytes, kWarpSize, lanes, addresses};
}

void count_wavefronts(Counters& counters, const Row& addresses, LaneMask lanes, u32 bytes,
                      bool store) {
  Traffic& traffic = store ? counters.shared_stores : counters.shared_loads;
  // A wavefront moves 128 bytes, so wide accesses go by half or quarter warps. A load serves twice
  // as many lanes at once when neighbours ask for the same address.
  u32 group = kBanks * kBankBytes / std::max(bytes, kBankBytes);
  if (!store && group < kWarpSize &&
      (partners_agree(addresses, lanes, 1) || partners_agree(addresses, lanes, 2))) {
    group *= 2;
  }
  const bool has_no_conflict =
      is_within_one_row(addresses) || (lanes == kAllLanes && has_every_bank(addresses));
  u32 wavefronts = 0;
  for (u32 first = 0; first < kWarpSize; first += group) {
    const auto members = static_cast<LaneMask>(lanes & low_bits(group) << first);
    if (members == 0) continue;
    wavefronts += has_no_conflict ? 1 : deepest_bank(addresses, members, bytes);
    ++traffic.ideal_cost;
  }
  ++traffic.requests;
  traffic.cost += wavefronts;
  Sample& costliest = counters.costliest[kernelcraft::traffic_index(true, store)];
  if (wavefronts > costliest.cost) costliest = {wavefronts, bytes, group, lanes, addresses};
}

void count_contiguous(Traffic& traffic, u64 bytes) {
  const u64 sectors = round_up(bytes, kSectorBytes) / kSectorBytes;
  ++traffic.requests;
  traffic.cost += sectors;
  traffic.ideal_cost += sectors;
}

void count_constant_load(Counters& counters, const Row& addresses, LaneMask lanes) {
  ++counters.constant_loads;
  counters.constant_addresses += coverage_of(addresses, lanes).addresses;
}

}  // namespace sim
