// How far step, next and their like let the program run. The order of threads stays the schedule's.
#pragma once

#include "sim/debugger/view.hpp"

namespace sim::debug {

struct Motion {
  enum class Kind : u8 {
    Free,
    Into,       ///< To the thread's next line.
    Over,       ///< The same, but not into calls.
    Onwards,    ///< The same, but not back to an earlier line.
    Out,        ///< Until the function has returned.
    ToLine,     ///< Or until the function has returned.
    ToAnyLine,  ///< Of any thread.
    ToEndOfGrid,
  };

  /// From the selected frame of the thread in focus.
  static Motion from(const View& view, Kind kind);

  /// For a point of the user's code that `thread` has come to.
  bool has_arrived(Level at, const Point& point);
  bool is_at_start(Level at, const Point& point) const { return at == level && point.line == line; }

  Kind kind = Kind::Free;
  Thread thread = {};
  Level level = {};
  SourceLine line = {};
  std::vector<std::pair<Level, SourceLine>> callers = {};
  u32 repeats = 0;  ///< After this one.
  SourceLine goal = {};
  u32 launch = 0;
  const DataType* result_type = nullptr;
  std::optional<Value> result = {};
};

}  // namespace sim::debug
