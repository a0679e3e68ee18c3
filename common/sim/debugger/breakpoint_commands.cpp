#include <algorithm>

#include "sim/debugger/commands.hpp"

namespace sim::debug {
namespace {

constexpr std::size_t kMostBreakpoints = 200;

bool is_filter_word(std::string_view word) {
  return word == "block" || word == "thread" || word == "if";
}

std::string checked_condition(Words& words) {
  std::string condition = words.take_rest();
  parse_expression(condition);
  return condition;
}

ThreadFilter read_filter(Words& words) {
  ThreadFilter filter;
  while (is_filter_word(words.peek())) {
    if (words.accept("block")) filter.block = numbers_of(words.position());
    if (words.accept("thread")) filter.thread = numbers_of(words.position());
    if (words.accept("if")) filter.condition = checked_condition(words);
  }
  if (!words.empty()) reject("Only block, thread and if may follow, not \"", words.take(), "\".");
  return filter;
}

std::string description_of(const Breakpoint& breakpoint) {
  using enum Breakpoint::Kind;
  std::string result =
      text(breakpoint.is_watchpoint() ? "Watchpoint " : "Breakpoint ", breakpoint.number);
  if (breakpoint.kind == Line)
    result += text(" at ", place_of({&breakpoint.subject, breakpoint.line}));
  if (breakpoint.kind == Function) result += text(" in ", breakpoint.subject);
  if (breakpoint.is_watchpoint()) {
    const char* event = breakpoint.kind == Read     ? "reads of "
                        : breakpoint.kind == Access ? "accesses to "
                                                    : "";
    result += text(" on ", event, breakpoint.subject);
  }
  const auto& [block, thread, condition] = breakpoint.filter;
  if (!block.empty()) result += text(", block ", Dim3{block[0], block[1], block[2]});
  if (!thread.empty()) result += text(", thread ", Dim3{thread[0], thread[1], thread[2]});
  if (!condition.empty()) result += ", if " + condition;
  return breakpoint.is_temporary ? result + ", once" : result;
}

Breakpoint next_breakpoint(const Session& session) {
  if (session.breakpoints.size() == kMostBreakpoints)
    reject("There can be at most ", kMostBreakpoints, " breakpoints. Delete some.");
  Breakpoint breakpoint;
  breakpoint.number = session.breakpoints_made + 1;
  return breakpoint;
}

void add_breakpoint(Session& session, const Breakpoint& breakpoint) {
  ++session.breakpoints_made;
  session.breakpoints.push_back(breakpoint);
  say(description_of(breakpoint) + ".");
}

void break_at_place(Debugger& debugger, Words& words, bool is_temporary) {
  const View& view = debugger.view;
  Breakpoint breakpoint = next_breakpoint(debugger.session);
  breakpoint.is_temporary = is_temporary;
  const bool has_place = !words.empty() && !is_filter_word(words.peek());
  if (!has_place && !(view.has_frame() && view.frame().is_users))
    reject("Name a line or a function, as in \"break 12\".");
  const Spot spot =
      has_place ? spot_named(words.take(), view.current_file()) : Spot{view.frame().line};
  breakpoint.filter = read_filter(words);
  if (spot.function.empty()) {
    const SourceLine line = line_with_code(spot.line);
    if (line != spot.line) say(text("Line ", spot.line.number, " has no device code of its own."));
    breakpoint.subject = *line.file;
    breakpoint.line = line.number;
  } else {
    breakpoint.kind = Breakpoint::Kind::Function;
    breakpoint.subject = spot.function;
  }
  add_breakpoint(debugger.session, breakpoint);
}

void watch(Debugger& debugger, Words& words, Breakpoint::Kind kind) {
  Breakpoint watchpoint = next_breakpoint(debugger.session);
  watchpoint.kind = kind;
  if (!words.accept("-l")) words.accept("-location");
  std::string& subject = watchpoint.subject;
  // A variable may be called block or thread, but then an operator stands before it.
  const auto is_complete = [&] {
    return !subject.empty() &&
           std::string_view("+-*/%&|^<>=!~?:@([").find(subject.back()) == std::string::npos;
  };
  while (!words.empty() && !(is_complete() && is_filter_word(words.peek())))
    subject += text(subject.empty() ? "" : " ", words.take());
  watchpoint.filter = read_filter(words);
  debugger.watcher.prepare(watchpoint);
  add_breakpoint(debugger.session, watchpoint);
}

Breakpoint& named_breakpoint(Session& session, Words& words) {
  const u32 number = words.number("the number of a breakpoint");
  if (Breakpoint* found = find_breakpoint(session, number)) return *found;
  reject("There is no breakpoint ", number, ". \"info breakpoints\" lists them.");
}

/// Those that are named, or else all.
std::set<u32> chosen_numbers(Session& session, Words& words) {
  std::set<u32> numbers;
  if (words.empty()) {
    for (const Breakpoint& each : session.breakpoints) numbers.insert(each.number);
  }
  while (!words.empty()) numbers.insert(named_breakpoint(session, words).number);
  return numbers;
}

void set_enabled(Session& session, Words& words, bool is_enabled) {
  for (const u32 number : chosen_numbers(session, words))
    find_breakpoint(session, number)->is_enabled = is_enabled;
}

}  // namespace

void set_breakpoint(Debugger& debugger, Words& words) { break_at_place(debugger, words, false); }
void set_temporary_breakpoint(Debugger& debugger, Words& words) {
  break_at_place(debugger, words, true);
}
void watch_writes(Debugger& debugger, Words& words) {
  watch(debugger, words, Breakpoint::Kind::Write);
}
void watch_reads(Debugger& debugger, Words& words) {
  watch(debugger, words, Breakpoint::Kind::Read);
}
void watch_accesses(Debugger& debugger, Words& words) {
  watch(debugger, words, Breakpoint::Kind::Access);
}
void enable_breakpoints(Debugger& debugger, Words& words) {
  set_enabled(debugger.session, words, true);
}
void disable_breakpoints(Debugger& debugger, Words& words) {
  set_enabled(debugger.session, words, false);
}

void delete_breakpoints(Debugger& debugger, Words& words) {
  const std::set<u32> numbers = chosen_numbers(debugger.session, words);
  std::erase_if(debugger.session.breakpoints,
                [&](const Breakpoint& each) { return numbers.contains(each.number); });
}

void set_condition(Debugger& debugger, Words& words) {
  Breakpoint& breakpoint = named_breakpoint(debugger.session, words);
  breakpoint.filter.condition = words.empty() ? "" : checked_condition(words);
  say(description_of(breakpoint) + ".");
}

void ignore_hits(Debugger& debugger, Words& words) {
  Breakpoint& breakpoint = named_breakpoint(debugger.session, words);
  const u32 count = words.number("a count");
  words.expect_end();
  breakpoint.hits_to_ignore = count;
  say(text("The next ", count, " warps pass breakpoint ", breakpoint.number, "."));
}

void show_breakpoints(Debugger& debugger, Words&) {
  if (debugger.session.breakpoints.empty()) say("There are no breakpoints or watchpoints.");
  for (const Breakpoint& each : debugger.session.breakpoints) {
    say(text(description_of(each), each.is_enabled ? "" : ", disabled", ": hit ", each.hits,
             each.hits == 1 ? " time." : " times."));
  }
}

}  // namespace sim::debug
