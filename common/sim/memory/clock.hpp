#pragma once

#include <memory>

#include "ptx/basics.hpp"

namespace sim {

/// Logical time. It advances at every synchronisation, so it orders accesses against those.
using Time = u32;

/// A vector clock: for threads, warps, blocks and grids, the time before which their accesses are
/// known to have happened, and for a word the same of the strong writes to it.
/// Copies share structure, so handing a lock through N warps costs N log N, not N^2.
class Clock {
 public:
  enum class Level : u8 { Thread, Warp, Block, Grid, Word };

  bool empty() const { return !root_; }
  /// True of copies. Clocks that were built apart may differ although they hold the same times.
  bool operator==(const Clock&) const = default;
  Time time_of(Level level, u32 id) const;
  void raise(Level level, u32 id, Time time);
  void join(const Clock& other) {
    if (other.root_ && other.root_ != root_) root_ = joined(root_, other.root_, 0);
  }

 private:
  struct Node;
  using Link = std::shared_ptr<const Node>;

  static Link joined(const Link& one, const Link& other, u32 depth);

  Link root_;
};

}  // namespace sim
