#include "sim/debugger/motion.hpp"

#include <algorithm>

namespace sim::debug {

Motion Motion::from(const View& view, Kind kind) {
  const StackFrame& frame = view.frame();
  Motion motion{kind, view.focus(), frame.level, frame.line};
  for (std::size_t index = view.frame_number() + 1; index < view.stack().size(); ++index)
    motion.callers.emplace_back(view.stack()[index].level, view.stack()[index].line);
  motion.launch = coordinates_of(motion.thread).launch;
  if (!frame.scopes.empty() && frame.level.inlined_calls == 0)
    motion.result_type = frame.scopes.front()->result;
  return motion;
}

bool Motion::has_arrived(Level at, const Point& point) {
  if (kind == Kind::Out) return at < level;
  if (kind == Kind::ToLine) return at < level || (point.line == goal && point.begins_line);
  if (at > level) return kind == Kind::Into;
  if (at == level) return kind == Kind::Onwards ? point.line > line : point.line != line;
  // Back in the middle of the line that made the call, the step goes on to the end of that.
  if (std::ranges::count(callers, std::pair(at, point.line)) == 0) return true;
  level = at;
  line = point.line;
  return false;
}

}  // namespace sim::debug
