#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "ptx/basics.hpp"

namespace sim {

/// A set of offsets in a region. Adding to it is cheap, and asking needs tidy() first.
class ByteRanges {
 public:
  struct Range {
    u64 begin, end;
  };

  void add(Range range) {
    if (!all_.empty() && all_.back().end == range.begin) {
      all_.back().end = range.end;
    } else {
      all_.push_back(range);
    }
  }

  /// Puts the ranges in order, and joins those that touch.
  void tidy() {
    std::vector<Range> apart = std::exchange(all_, {});
    std::ranges::sort(apart, {}, &Range::begin);
    for (const Range range : apart) {
      if (all_.empty() || all_.back().end < range.begin) all_.push_back(range);
      all_.back().end = std::max(all_.back().end, range.end);
    }
  }

  ByteRanges without(Range hole) const {
    ByteRanges rest;
    for (const Range range : all_) {
      if (range.begin < hole.begin) rest.add({range.begin, std::min(range.end, hole.begin)});
      if (range.end > hole.end) rest.add({std::max(range.begin, hole.end), range.end});
    }
    return rest;
  }

  bool holds(Range range) const {
    const auto found = std::ranges::lower_bound(all_, range.end, {}, &Range::end);
    return found != all_.end() && found->begin <= range.begin;
  }
  const std::vector<Range>& all() const { return all_; }

 private:
  std::vector<Range> all_;
};

}  // namespace sim
