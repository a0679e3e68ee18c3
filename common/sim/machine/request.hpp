// One warp's access to memory: finds the bytes, checks the addresses, and tells the observers.
#pragma once

#include "sim/machine/observer.hpp"
#include "sim/machine/pattern.hpp"
#include "sim/machine/warp.hpp"

namespace sim {

/// A generic address into a private space: a tag, the owner, and the address within the space.
/// Knowing the owner exposes a pointer that was handed to another block or thread.
struct Window {
  static constexpr u32 kOffsetBits = 24;
  static constexpr u64 kOffsetMask = low_bits(kOffsetBits);

  static constexpr u64 start(Space space, u32 owner) {
    return u64{static_cast<u8>(space)} << 56 | u64{owner} << kOffsetBits;
  }
  static u64 start(Space space, const Warp& warp, int lane);
  static constexpr Space space_of(u64 address) {
    const auto space = static_cast<Space>(address >> 56);
    return space == Space::Shared || space == Space::Local || space == Space::Parameter
               ? space
               : Space::Global;
  }
};

/// An address in the shared memory of a cluster. Without a rank, it is in the thread's own block.
struct ClusterAddress {
  static constexpr u32 of(u32 rank, u64 offset) {
    return (rank + 1) << Window::kOffsetBits | static_cast<u32>(offset & Window::kOffsetMask);
  }
  /// Null if the address lies in no block of the cluster.
  static Block* owner(const Warp& warp, u64 address, bool generic);
};

inline constexpr const char* kPrivatePointerCure =
    "Only pointers to global memory can be handed on. Copy the data there first.";

/// The lanes may point into different regions, so a request is served in parts:
///
///     for (Request request(warp, instruction, lanes); request.next();) ...
class Request {
 public:
  Request(Warp& warp, const Instruction& instruction, LaneMask lanes);
  /// With addresses other than the instruction's own.
  Request(Warp& warp, const Instruction& instruction, LaneMask lanes, const Row& addresses,
          bool counted);

  /// Moves to the next part. Throws KernelAborted at a bad address.
  bool next();
  /// Call once for each part.
  void announce(const Effect& effect = {}) const;
  bool is_last_part() const { return remaining_ == 0; }

  u8* bytes(std::size_t lane) const { return content_->data + (*content_offsets_)[lane]; }
  u8* state(std::size_t lane) const { return content_->state.data() + (*content_offsets_)[lane]; }
  /// For loops over all lanes, which should not look these up again after each store.
  struct Content {
    u8 *data, *state;
    const Row& offsets;
  };
  Content content() const { return {content_->data, content_->state.data(), *content_offsets_}; }
  /// The lane whose thread answers for the access.
  int thread_lane(int lane) const { return starter < 0 ? lane : starter; }
  /// For messages: "This thread", or its copy or wgmma.
  std::string actor() const;
  /// For messages: "tile[0][1] (offset 4 of the shared array 'tile')".
  std::string describe(int lane) const;

  Warp& warp;
  const Instruction& instruction;
  ThreadId agent = kNoAgent;  ///< Set before next() if a copy or a wgmma makes the access.
  int starter = -1;  ///< Likewise, if the lanes are only pieces of a copy that one thread started.
  Region* region = nullptr;
  Block* owner = nullptr;  ///< Of `region`, if that is shared memory.
  Space space = Space::Generic;
  LaneMask lanes = 0;
  LaneMask not_fully_defined = 0;  ///< Not worked out for a plain store.
  LaneMask global_lanes = 0;       ///< Of all parts so far.
  bool is_counted = true;
  Row addresses;  ///< Within `space`.
  /// Within `region`. Lanes that take no part hold a valid offset too, which loops may read from.
  Row offsets;
  Pattern pattern = Pattern::Scattered;

 private:
  void choose_region();
  bool enter_cluster(int lane);
  void enter_window(int lane);
  void take_lanes(u64 start, u64 size);
  void take_scattered_lanes(u64 start, u64 last);
  void inspect_state();
  Region& begin_staging();
  void stage_content();
  void stage_rehearsal();
  [[noreturn]] void fail(FindingKind kind, int lane, std::string message,
                         std::string cure = {}) const;
  [[noreturn]] void fail_outside(int lane) const;
  [[noreturn]] void fail_in_guard(int lane) const;
  std::string action() const;

  LaneMask remaining_;
  LaneMask must_be_silent_ = 0;  ///< See Worker::claim.
  /// Where the bytes are: in `region`, unless that is a buffer whose content is not stored.
  const Region* content_ = nullptr;
  const Row* content_offsets_ = nullptr;
};

/// Stands for an access that an instruction makes, but has no address operand for.
Instruction implied_access(const Instruction& instruction, Space space, u32 bytes, u16 flags);

/// What the instruction's address operand is in each lane.
Row addresses_of(const Warp& warp, const Instruction& instruction);

/// The bytes behind a generic pointer that a thread gives to printf or the device runtime, as far
/// as they are contiguous. Throws KernelAborted if there are fewer than `bytes`.
struct Span {
  Region* region;
  u64 offset, size;

  u8* data() const { return region->data + offset; }
};
Span resolve_pointer(Warp& warp, int lane, u64 address, u64 bytes);

}  // namespace sim
