#include "sim/debugger/commands.hpp"

namespace sim::debug {
namespace {

void require_running(const Debugger& debugger) {
  if (!debugger.is_running()) reject("The program is not running. Type \"run\" or \"start\".");
}

u32 optional_count(Words& words) {
  const u32 count = words.empty() ? 1 : words.number("a count");
  if (count == 0) reject("The count must be at least 1.");
  words.expect_end();
  return count;
}

void run_again(Debugger& debugger, Words& words, bool stops_at_start) {
  if (!words.empty())
    reject("The program's arguments follow -- on the command line of ./course debug.");
  debugger.session.stops_at_start = stops_at_start;
  debugger.end_run(Session::Wish::Run);
}

void take_steps(Debugger& debugger, Words& words, Motion::Kind kind) {
  const u32 count = optional_count(words);
  require_running(debugger);
  View& view = debugger.view;
  if (!view.has_frame()) return debugger.resume({Motion::Kind::ToAnyLine});
  if (kind == Motion::Kind::Into) view.select_frame(users_frame(view.stack()));
  Motion motion = Motion::from(view, kind);
  motion.repeats = count - 1;
  debugger.resume(motion);
}

}  // namespace

void run_program(Debugger& debugger, Words& words) { run_again(debugger, words, false); }
void start_program(Debugger& debugger, Words& words) { run_again(debugger, words, true); }
void step_into(Debugger& debugger, Words& words) {
  take_steps(debugger, words, Motion::Kind::Into);
}
void step_over(Debugger& debugger, Words& words) {
  take_steps(debugger, words, Motion::Kind::Over);
}

void continue_program(Debugger& debugger, Words& words) {
  const u32 count = optional_count(words);
  require_running(debugger);
  if (count > 1) {
    Breakpoint* current = find_breakpoint(debugger.session, debugger.last_breakpoint);
    if (!current) reject("A count needs a breakpoint, and the program is not stopped at one.");
    current->hits_to_ignore = count - 1;
  }
  debugger.resume();
}

void finish_call(Debugger& debugger, Words& words) {
  words.expect_end();
  Motion motion = Motion::from(debugger.view, Motion::Kind::Out);
  if (motion.callers.empty()) motion = {.kind = Motion::Kind::ToEndOfGrid, .launch = motion.launch};
  debugger.resume(motion);
}

void run_until(Debugger& debugger, Words& words) {
  Motion motion = Motion::from(debugger.view, Motion::Kind::Onwards);
  if (!words.empty()) {
    motion.kind = Motion::Kind::ToLine;
    motion.goal = line_with_code(spot_named(words.take(), debugger.view.current_file()).line);
  }
  words.expect_end();
  debugger.resume(motion);
}

void go_to_other_side(Debugger& debugger, Words& words) {
  words.expect_end();
  debugger.cross_race();
}

void kill_program(Debugger& debugger, Words& words) {
  words.expect_end();
  require_running(debugger);
  debugger.end_run(Session::Wish::None);
}

void quit_session(Debugger& debugger, Words&) { debugger.end_run(Session::Wish::Quit); }

}  // namespace sim::debug
