#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/memory/history.hpp"

namespace sim {

/// The state of one byte.
enum ByteState : u8 { kDefined = 1, kGuarded = 2 };

/// The state of a word of which every byte is defined.
template <class Word>
constexpr auto kAllDefined = static_cast<Word>(~u64{0} / 0xff * kDefined);

/// New memory holds something that makes a result visibly wrong, as stale data would.
constexpr u8 kStaleByte = 0x7b;
constexpr u64 kStaleWord = ~u64{0} / 0xff * kStaleByte;

/// What a test has said about a buffer that it hands to the code under test.
struct TestBuffer {
  bool holds(u64 at, u64 count) const { return count <= bytes && at - offset <= bytes - count; }

  std::string name;
  u64 offset = 0, bytes = 0;  ///< Within the region.
  u64 element_bytes = 1;
  u64 row_elements = 0;  ///< Zero for a vector.
  bool is_read_only = false;
  bool must_be_read_whole = false;
  u64 slots = 0;  ///< Of a list, that this counter hands out in the whole call.
  /// If set, the content is not stored. This computes any part of it, by offset in the buffer.
  std::function<void(u64 offset, u64 bytes, u8* into)> compute{};
  /// If set, `compute` stands for a fill between these offsets in the region. No observer saw it.
  std::optional<std::pair<u64, u64>> filled_on_demand{};
};

/// A run of simulated memory with its bookkeeping: an allocation, a variable, a block's shared
/// memory or a warp's stacks.
struct Region {
  enum class Kind : u8 { Device, Heap, Variable, Constant, Managed, Pinned, Registered, Private };

  /// A named stretch: a guard zone, or a variable in shared memory.
  struct Part {
    u64 offset, size;
    std::string name;
    std::string symbol = {};  ///< As the PTX spells it.
  };

  /// A copy or fill from the start of a buffer whose size looks like a mistake for the buffer's.
  struct ShortWrite {
    u64 offset = 0, bytes = 0, whole = 0;
    bool is_fill = false;
  };

  static constexpr u64 kPageBytes = 4096;

  Region() = default;
  Region(Kind kind, u64 size);
  /// Stands for memory that something else owns.
  Region(Kind kind, u64 size, u8* memory);

  bool host_can_access() const { return kind >= Kind::Managed && kind != Kind::Private; }
  bool contains(u64 address, u64 bytes) const {
    return bytes <= size && address - base <= size - bytes;
  }
  /// True only if no byte is undefined or guarded, so that an access need not look at `state`.
  bool is_all_defined() const {
    return std::atomic_ref(all_defined).load(std::memory_order_relaxed);
  }
  /// Call before writing anything but kDefined to `state`.
  void note_undefined() {
    if (is_all_defined()) std::atomic_ref(all_defined).store(false, std::memory_order_relaxed);
  }
  bool has_guard_in(u64 offset, u64 bytes) const;
  void set_defined(u64 offset, u64 bytes, bool defined);
  void set_guarded(u64 offset, u64 bytes);
  void fill(u64 offset, u8 value, u64 bytes);
  /// What is undefined in the source stays undefined in the copy.
  void copy_from(u64 offset, const Region& source, u64 source_offset, u64 bytes);
  /// Stores a part of a buffer that is otherwise computed, for those who read `data` themselves.
  void materialize(u64 offset, u64 bytes);
  /// Fills a stretch of `buffer` with copies of an element, each part when it is first used.
  void fill_on_demand(u64 offset, u64 bytes, u32 element, u32 element_bytes);
  /// Makes the bytes undefined, and gives the host its memory back.
  void forget(u64 offset, u64 bytes);
  std::string describe() const;

  Kind kind = Kind::Private;
  u64 base = 0;
  u64 size = 0;
  u8* data = nullptr;
  ZeroedArray<u8> state;
  mutable bool all_defined = false;
  History history;
  std::string name, symbol;
  std::optional<TestBuffer> buffer;
  ShortWrite short_write;  ///< Of no bytes, unless the latest one from that start was such.
  std::vector<Part> guards;
  std::vector<bool> page_on_device;  ///< For managed memory.
  ZeroedArray<u8> storage;
};

}  // namespace sim
