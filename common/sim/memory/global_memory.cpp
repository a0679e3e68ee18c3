#include "sim/memory/global_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace sim {
namespace {

constexpr u64 kAlignment = 512;
constexpr u64 kMinGap = 4096;
constexpr u64 kMaxGap = u64{16} << 20;
constexpr u64 kHugeBytes = u64{1} << 30;
constexpr u64 kMinRange = u64{64} << 20;
constexpr std::size_t kFreedRemembered = 65536;

/// Room on either side of an allocation, so that a stray index rarely lands in a neighbour.
/// In a huge one, an index that wraps around misses by as much as the allocation's size.
u64 gap_for(u64 bytes) {
  return round_up(bytes >= kHugeBytes ? 2 * bytes : std::clamp(4 * bytes, kMinGap, kMaxGap),
                  kAlignment);
}

}  // namespace

GlobalMemory::GlobalMemory() {
  // A limit on address space may refuse the full range.
  for (; range_bytes_ >= kMinRange; range_bytes_ /= 4) {
    void* start =
        mmap(nullptr, range_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED) {
      range_start_ = reinterpret_cast<u64>(start);
      return;
    }
  }
  range_bytes_ = 0;
}

GlobalMemory::~GlobalMemory() { munmap(reinterpret_cast<void*>(range_start_), range_bytes_); }

const Region* GlobalMemory::first_overlap(u64 start, u64 bytes) const {
  if (const Region* around = find(start)) return around;
  const auto next = regions_.lower_bound(start);
  return next != regions_.end() && next->first - start < bytes ? next->second.get() : nullptr;
}

u64 GlobalMemory::find_free_addresses(u64 bytes) {
  const u64 gap = gap_for(bytes);
  const u64 span = round_up(bytes, kAlignment) + 2 * gap;
  for (int wraps = 0; wraps < 2;) {
    if (next_offset_ + span > range_bytes_) {
      next_offset_ = 0;
      ++wraps;
    } else if (const Region* taken = first_overlap(range_start_ + next_offset_, span)) {
      next_offset_ = round_up(taken->base + taken->size + 1 - range_start_, kAlignment);
    } else {
      next_offset_ += span;
      return range_start_ + next_offset_ - span + gap;
    }
  }
  return 0;
}

Region* GlobalMemory::insert(std::unique_ptr<Region> region) {
  if (region->kind != Region::Kind::Registered) bytes_in_use_ += region->size;
  host_regions_ += region->host_can_access();
  if (starts_defined) region->set_defined(0, region->size, true);
  const u64 base = region->base;
  return (regions_[base] = std::move(region)).get();
}

Region* GlobalMemory::allocate(Region::Kind kind, u64 bytes) {
  if (bytes > bytes_free()) return nullptr;
  try {
    auto region = std::make_unique<Region>(kind, bytes);
    region->base = region->host_can_access() ? reinterpret_cast<u64>(region->data)
                                             : find_free_addresses(bytes);
    return region->base == 0 ? nullptr : insert(std::move(region));
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

Region* GlobalMemory::allocate_again(u64 address, u64 bytes) {
  if (bytes > bytes_free() || first_overlap(address, bytes)) return nullptr;
  auto region = std::make_unique<Region>(Region::Kind::Device, bytes);
  region->base = address;
  return insert(std::move(region));
}

Region* GlobalMemory::register_host_range(void* start, u64 bytes) {
  const auto base = reinterpret_cast<u64>(start);
  if (first_overlap(base, bytes)) return nullptr;
  auto region = std::make_unique<Region>(Region::Kind::Registered, bytes, static_cast<u8*>(start));
  region->base = base;
  return insert(std::move(region));
}

void GlobalMemory::release(Region& region) {
  if (region.kind != Region::Kind::Registered) {
    bytes_in_use_ -= region.size;
    freed_.emplace_back(region.base, region.size);
    if (freed_.size() > kFreedRemembered) freed_.pop_front();
  }
  ++releases_;
  host_regions_ -= region.host_can_access();
  regions_.erase(u64{region.base});
}

Region* GlobalMemory::find(u64 address) const {
  auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return nullptr;
  Region* region = (--after)->second.get();
  return address - region->base < region->size ? region : nullptr;
}

const Region* GlobalMemory::nearest(u64 address) const {
  const Region* best = nullptr;
  u64 best_distance = is_device_address(address) ? range_bytes_ : Region::kPageBytes;
  for (const auto& [base, region] : regions_) {
    const u64 end = base + region->size;
    const u64 distance = address < base ? base - address : address - std::min(address, end);
    if (distance < best_distance) {
      best = region.get();
      best_distance = distance;
    }
  }
  return best;
}

bool GlobalMemory::was_freed(u64 address) const {
  return std::ranges::any_of(
      freed_, [&](const auto& range) { return address - range.first < range.second; });
}

bool is_mapped_on_host(u64 address) {
  const auto page = static_cast<u64>(sysconf(_SC_PAGESIZE));
  return msync(reinterpret_cast<void*>(address / page * page), 1, MS_ASYNC) == 0;
}

}  // namespace sim
