#include "sim/report/traffic.hpp"

#include <algorithm>
#include <span>

namespace sim {
namespace {

constexpr u32 kSectorBytes = 32;
constexpr u32 kBanks = 32;
constexpr u32 kBankBytes = 4;

/// Puts the different addresses of the lanes at the start of `storage`, in rising order.
std::span<const u64> distinct(const Row& addresses, LaneMask lanes, u64 unit, Row& storage) {
  std::size_t count = 0;
  bool rising = true;
  for (const int lane : Lanes{lanes}) {
    const u64 address = addresses[lane] & ~(unit - 1);
    if (count > 0) {
      if (address == storage[count - 1]) continue;
      rising &= address > storage[count - 1];
    }
    storage[count++] = address;
  }
  if (rising) return {storage.data(), count};
  const auto end = storage.begin() + static_cast<std::ptrdiff_t>(count);
  std::sort(storage.begin(), end);
  return {storage.begin(), std::unique(storage.begin(), end)};
}

bool partners_agree(const Row& addresses, LaneMask lanes, int distance) {
  for (const int lane : Lanes{lanes}) {
    const int partner = lane ^ distance;
    if (has_lane(lanes, partner) && addresses[partner] != addresses[lane]) return false;
  }
  return true;
}

/// The most different words that these lanes need from any one bank.
u32 deepest_bank(const Row& addresses, LaneMask lanes, u32 bytes) {
  Row storage;
  std::array<u8, kBanks> depth{};
  u8 deepest = 0;
  // Wide accesses are aligned, so two that share any bank share their first one.
  for (const u64 address : distinct(addresses, lanes, std::max(bytes, kBankBytes), storage)) {
    deepest = std::max(deepest, ++depth[address / kBankBytes % kBanks]);
  }
  return deepest;
}

}  // namespace

void count_sectors(Counters& counters, const Row& addresses, LaneMask lanes, u32 bytes,
                   bool store) {
  Traffic& traffic = store ? counters.global_stores : counters.global_loads;
  Row storage;
  const auto wanted = distinct(addresses, lanes, 1, storage);
  u64 previous = ~u64{0};
  u32 sectors = 0;
  for (const u64 address : wanted) {
    sectors += address / kSectorBytes != previous;
    previous = address / kSectorBytes;
  }
  ++traffic.requests;
  traffic.cost += sectors;
  traffic.ideal_cost += round_up(wanted.size() * bytes, kSectorBytes) / kSectorBytes;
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
  u32 wavefronts = 0;
  for (u32 first = 0; first < kWarpSize; first += group) {
    const auto members = static_cast<LaneMask>(lanes & low_bits(group) << first);
    if (members == 0) continue;
    wavefronts += deepest_bank(addresses, members, bytes);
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
  Row storage;
  ++counters.constant_loads;
  counters.constant_addresses += distinct(addresses, lanes, 1, storage).size();
}

}  // namespace sim
