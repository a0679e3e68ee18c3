// Between two barriers, a block mostly either fills a tile or reads it. A read of a part of shared
// memory that nobody has written since the last barrier cannot race with anything so far. It has to
// enter the History only if a write follows before the next barrier, so until then it waits here.
#pragma once

#include <vector>

#include "ptx/rows.hpp"
#include "sim/machine/request.hpp"

namespace sim {

class UnrecordedReads {
 public:
  struct Read {
    std::array<u32, kWarpSize> offsets;
    AccessRecord first;  ///< That of lane 0.
    LaneMask lanes;
    u32 bytes;
  };

  /// Which 64ths of the region the lanes touch.
  static u64 parts_of(const Request& request) {
    const Row& offsets = request.offsets;
    constexpr u64 kLeastPartBytes = 32;  // The widest access, so that none lies in two parts.
    const u64 shift = std::bit_width(std::max(request.region->size / 64, kLeastPartBytes - 1));
    u64 parts = 0;
    if (request.pattern == Pattern::Scattered) {
      for (const u64 offset : offsets) parts |= u64{1} << (offset >> shift);
      return parts;
    }
    for (std::size_t first = 0; first < kWarpSize; first += kRunLanes) {
      const u64 lowest = u64{1} << (offsets[first] >> shift);
      const u64 highest = u64{1} << (offsets[first + kRunLanes - 1] >> shift);
      parts |= highest | (highest - lowest);
    }
    return parts;
  }

  /// False if the read has to be checked now.
  bool add(u64 parts, const Request& request, AccessRecord first) {
    if ((parts & written_) != 0 || is_full()) return false;
    read_ |= parts;
    if (count_ == reads_.size()) reads_.emplace_back();
    Read& read = reads_[count_++];
    for (std::size_t lane = 0; lane < kWarpSize; ++lane)
      read.offsets[lane] = static_cast<u32>(request.offsets[lane]);
    read.first = first;
    read.lanes = request.lanes;
    read.bytes = request.instruction.memory.bytes;
    return true;
  }

  /// Whether the reads must be recorded before an access to these parts is checked.
  bool is_in_the_way(u64 parts) const { return (parts & read_) != 0 || is_full(); }
  void note_write(u64 parts) { written_ |= parts; }
  std::span<const Read> reads() const { return {reads_.data(), count_}; }

  /// Once they are recorded.
  void clear() { read_ = count_ = 0; }
  /// At a barrier.
  void forget() { written_ = read_ = count_ = 0; }

 private:
  static constexpr std::size_t kMost = 16384;

  bool is_full() const { return count_ == kMost; }

  std::vector<Read> reads_;
  std::size_t count_ = 0;
  u64 read_ = 0, written_ = 0;
};

}  // namespace sim
