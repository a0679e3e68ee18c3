#include "sim/debugger/watcher.hpp"

#include <algorithm>
#include <utility>

#include "sim/debugger/console.hpp"
#include "sim/debugger/refusal.hpp"
#include "sim/debugger/source.hpp"

namespace sim::debug {
namespace {

constexpr u64 kMostWatchedBytes = 1 << 16;

bool watches_memory(const Breakpoint& each) { return each.is_watchpoint() && each.bytes > 0; }

Value element_in(const Contents& contents, const DataType& type, u64 index) {
  return element_of(
      {.type = &array_of(type, contents.bytes.size() / type.bytes), .contents = contents}, index);
}

}  // namespace

bool counts_as_stop(Breakpoint& breakpoint) {
  ++breakpoint.hits;
  if (breakpoint.hits_to_ignore == 0) return true;
  --breakpoint.hits_to_ignore;
  return false;
}

Breakpoint* find_breakpoint(Session& session, u32 number) {
  const auto found = std::ranges::find(session.breakpoints, number, &Breakpoint::number);
  return found == session.breakpoints.end() ? nullptr : &*found;
}

void Watcher::prepare(Breakpoint& watchpoint) {
  const Memory& memory = view_.inspector.memory;
  const Thread thread = view_.focus();
  const Expression expression = parse_expression(watchpoint.subject);
  const Value value = view_.evaluate(expression);
  if (!value.address) {
    if (watchpoint.kind != Breakpoint::Kind::Write)
      reject("That is not in memory, so its reads cannot be watched.");
    watchpoint.kind = Breakpoint::Kind::Variable;
    variables_.push_back({watchpoint.number, thread, view_.frame().call.frame, view_.frame().level,
                          expression, view_.show(value)});
    return;
  }
  if (value.type->bytes - 1 >= kMostWatchedBytes)
    reject("A watchpoint takes from 1 to ", kMostWatchedBytes, " bytes, and that has ",
           value.type->bytes, ".");
  const Value now = loaded({value.type, value.address}, memory);
  if (quality_of(now) == Quality::OutOfBounds) reject("That reaches out of bounds.");
  const DataType& element = innermost_element(*value.type);
  // Another run has other objects for its types, but the same names.
  watchpoint.element_type = element.kind == DataType::Kind::Pointer ? "size_t" : element.name;
  const DataType* named = find_type(watchpoint.element_type);
  if (!named || named->bytes != element.bytes) watchpoint.element_type = "unsigned char";
  watchpoint.address = *value.address;
  watchpoint.bytes = value.type->bytes;
  watchpoint.is_repeatable = memory.is_repeatable(*value.address);
  last_seen_[watchpoint.number] = now.contents;
}

void Watcher::look_again() {
  for (const Breakpoint& each : session_.breakpoints) {
    if (watches_memory(each))
      last_seen_[each.number] = view_.inspector.memory.read(each.address, each.bytes);
  }
}

void Watcher::accessed(const Request& request) {
  for (const Breakpoint& each : session_.breakpoints) {
    if (!watches_memory(each)) continue;
    const auto touches = view_.inspector.memory.touches(request, each.address, each.bytes);
    if (touches.empty()) continue;
    const std::vector<StackFrame> stack = view_.inspector.stack_of(touches[0].thread);
    const SourceLine line = stack.empty() ? SourceLine{} : stack[users_frame(stack)].line;
    for (const Memory::Touch& touch : touches) touched_.push_back({each.number, touch, line});
  }
}

std::optional<Stop> Watcher::report(Breakpoint& watchpoint, const Touched& touched,
                                    const Contents& now) {
  const auto& [thread, offset, reads, writes] = touched.touch;
  const DataType& type = *find_type(watchpoint.element_type);
  const u64 index = offset / type.bytes;
  const Value before =
      element_in(last_seen_.try_emplace(watchpoint.number, now).first->second, type, index);
  const Value after = element_in(now, type, index);
  const bool changes = before.contents != after.contents;
  // A kernel without -G is the test's, which prepares the buffers.
  if (!touched.line.file || !watchpoint.is_enabled ||
      (watchpoint.kind == Breakpoint::Kind::Write && !(writes && changes)) ||
      (watchpoint.kind == Breakpoint::Kind::Read && !reads)) {
    return std::nullopt;
  }
  std::string reason = text("Watchpoint ", watchpoint.number, ": ", watchpoint.subject);
  if (watchpoint.bytes > type.bytes) reason += text(", element ", index);
  try {
    if (!view_.passes(thread, watchpoint.filter) || !counts_as_stop(watchpoint))
      return std::nullopt;
  } catch (const Refusal& refusal) {
    reason += text("\nIts condition has no value for this thread. ", refusal.what());
  }
  reason += text(writes ? "\nWritten" : "\nRead", " at ", place_of(touched.line), " by ",
                 name_of_thread(thread), ".\n");
  if (changes) reason += text("Old value = ", view_.show(before), "\n");
  return Stop{thread, text(reason, changes ? "New value = " : "Value = ", view_.show(after), "\n")};
}

std::optional<Stop> Watcher::check_memory() {
  std::optional<Stop> stop;
  std::map<u32, Contents> seen;
  for (const Touched& touched : std::exchange(touched_, {})) {
    Breakpoint* watchpoint = find_breakpoint(session_, touched.number);
    if (!watchpoint) continue;
    const auto [now, added] = seen.try_emplace(touched.number);
    if (added) now->second = view_.inspector.memory.read(watchpoint->address, watchpoint->bytes);
    if (!stop) stop = report(*watchpoint, touched, now->second);
  }
  for (auto& [number, contents] : seen) last_seen_[number] = std::move(contents);
  return stop;
}

std::optional<Stop> Watcher::variable_stop(const Step& step, const Point& point) {
  for (WatchedVariable& watched : variables_) {
    if (watched.thread.warp != &step.warp || !has_lane(step.path, watched.thread.lane)) continue;
    Breakpoint* watchpoint = find_breakpoint(session_, watched.number);
    const Level level{step.at.depth, point.inlined_calls};
    if (!watchpoint || level > watched.level) continue;
    if (level < watched.level || step.at.frame != watched.frame) {
      remove(watched.number, "its function has returned");
      continue;
    }
    std::string value;
    try {
      const std::vector<StackFrame> stack = view_.inspector.stack_of(watched.thread);
      const Value now =
          view_.evaluate(watched.expression, watched.thread, &stack[users_frame(stack)]);
      if (now.absence) continue;
      value = view_.show(now);
      if (value == watched.value) continue;
      std::swap(value, watched.value);
      if (!watchpoint->is_enabled || !view_.passes(watched.thread, watchpoint->filter)) continue;
    } catch (const Refusal&) {
      continue;  // The thread is outside the variable's braces for now.
    }
    if (!counts_as_stop(*watchpoint)) continue;
    return Stop{watched.thread,
                text("Watchpoint ", watched.number, ": ", watchpoint->subject,
                     "\nOld value = ", value, "\nNew value = ", watched.value, "\n")};
  }
  return std::nullopt;
}

void Watcher::forget(const Block& block) {
  std::vector<u32> numbers;
  for (const Breakpoint& each : session_.breakpoints) {
    if (watches_memory(each) && view_.inspector.memory.owner_of(each.address) == &block)
      numbers.push_back(each.number);
  }
  std::erase_if(variables_, [&](const WatchedVariable& watched) {
    if (&block_of(watched.thread) == &block) numbers.push_back(watched.number);
    return &block_of(watched.thread) == &block;
  });
  std::erase_if(touched_,
                [&](const Touched& each) { return &block_of(each.touch.thread) == &block; });
  for (const u32 number : numbers) remove(number, "its block has ended");
}

void Watcher::remove(u32 number, const char* why) {
  if (std::erase_if(session_.breakpoints,
                    [&](const Breakpoint& each) { return each.number == number; }) == 0)
    return;
  say(text("Watchpoint ", number, " is deleted, because ", why, "."));
  session_.save();
}

}  // namespace sim::debug
