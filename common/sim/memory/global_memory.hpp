#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <memory>

#include "sim/memory/region.hpp"

namespace sim {

/// Every allocation that a kernel may touch, by address.
///
/// Device addresses come from a range that the host cannot access, and the bytes live elsewhere, so
/// a device pointer used on the host faults as it would with a GPU. Addresses are used again only
/// when the range runs out, which is how a freed pointer is recognised.
class GlobalMemory {
 public:
  GlobalMemory();
  ~GlobalMemory();
  GlobalMemory(const GlobalMemory&) = delete;
  GlobalMemory& operator=(const GlobalMemory&) = delete;

  /// Null if there is no room.
  Region* allocate(Region::Kind kind, u64 bytes);
  /// Device memory at an address that it had before. Null if there is no room.
  Region* allocate_again(u64 address, u64 bytes);
  /// Null if the range overlaps a known one.
  Region* register_host_range(void* start, u64 bytes);
  void release(Region& region);

  Region* find(u64 address) const;
  /// The allocation that an address outside all of them most likely belongs to, if any is close.
  const Region* nearest(u64 address) const;
  bool was_freed(u64 address) const;
  bool is_device_address(u64 address) const { return address - range_start_ < range_bytes_; }
  bool is_shared_with_host() const { return host_regions_ > 0; }
  u64 releases() const { return releases_; }
  u64 bytes_in_use() const { return bytes_in_use_; }
  u64 bytes_free() const { return capacity - std::min(capacity, bytes_in_use_); }

  template <class Visit>
  void for_each(Visit visit) {
    for (auto next = regions_.begin(); next != regions_.end();) visit(*(next++)->second);
  }

  u64 capacity = u64{4} << 30;
  bool starts_defined = false;

 private:
  u64 find_free_addresses(u64 bytes);
  const Region* first_overlap(u64 start, u64 bytes) const;
  Region* insert(std::unique_ptr<Region> region);

  u64 range_start_ = 0;
  u64 range_bytes_ = u64{1} << 40;
  u64 next_offset_ = 0;
  u64 bytes_in_use_ = 0;
  u64 host_regions_ = 0;
  u64 releases_ = 0;
  std::map<u64, std::unique_ptr<Region>> regions_;
  std::deque<std::pair<u64, u64>> freed_;  ///< Start and size, oldest first.
};

bool is_mapped_on_host(u64 address);

}  // namespace sim
