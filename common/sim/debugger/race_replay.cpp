// A race is found at its second access, when the first is long past. But a seed repeats a run. So
// one more run finds out at which step the first access is made, and another stops there.
#include <unistd.h>

#include "sim/debugger/console.hpp"
#include "sim/debugger/debugger.hpp"
#include "sim/debugger/refusal.hpp"
#include "sim/debugger/source.hpp"

namespace sim::debug {
namespace {

bool is_race(const Finding& finding) {
  return finding.kind == FindingKind::SharedRace || finding.kind == FindingKind::GlobalRace;
}

}  // namespace

void Debugger::note_race(const Finding& finding, Thread second) {
  if (!is_race(finding) || !second || !finding.other || finding.other->kernel.empty() ||
      getpid() != program_) {
    return;
  }
  race_side_ = Side::Second;
  const Witness& first = *finding.other;
  Race& race = session.race;
  if (race.second_step == steps_ && race.site == first.site) return;
  race = {};
  race.second_step = steps_;
  const std::vector<StackFrame> stack = view.inspector.stack_of(second);
  race.second_side = name_of_thread(second);
  if (!stack.empty()) race.second_side += text(" at ", place_of(stack[users_frame(stack)].line));
  race.kernel = first.kernel;
  race.filter = {numbers_of(first.block), numbers_of(first.thread), ""};
  race.site = first.site;
  std::tie(race.first_byte, race.end_byte) =
      view.inspector.memory.bytes_accessed_by(second).value_or(std::pair<u64, u64>());
}

void Debugger::cross_race() {
  Race& race = session.race;
  if (race_side_ == Side::Neither)
    reject("The program is not stopped at a race between two threads.");
  if (race_side_ == Side::First) {
    race.replay = Race::Replay::ToSecond;
    return resume();
  }
  say("Running the program again, up to the first access.");
  race.replay = race.first_step == 0 ? Race::Replay::Searching : Race::Replay::ToFirst;
  session.stops_at_start = false;
  end_run(Session::Wish::Run);
}

void Debugger::follow_race(const Step& step) {
  Race& race = session.race;
  const bool is_searching = race.replay == Race::Replay::Searching;
  if (race.replay != Race::Replay::None && steps_ > race.second_step + 1 && getpid() == program_)
    end_run(Session::Wish::None);  // The race has not come again.
  if (!is_searching && steps_ != race.first_step) return;
  if (site_of(step.warp) != race.site || coordinates_of({&step.warp, 0}).kernel != race.kernel)
    return;

  for (const int lane : Lanes{step.path}) {
    const Thread thread{&step.warp, lane};
    if (!view.passes(thread, race.filter)) continue;
    if (is_searching) {
      // A copy or a matrix load names no plain address. Then the line's last instruction must do.
      const auto bytes = view.inspector.memory.bytes_accessed_by(thread);
      const bool is_exact =
          bytes && bytes->first < race.end_byte && race.first_byte < bytes->second;
      if (is_exact || !has_exact_first_side_) race.first_step = steps_;
      has_exact_first_side_ |= is_exact;
      return;
    }
    take_news(*view.inspector.memory.device);
    hide_program_output(false);
    race.replay = Race::Replay::None;
    race_side_ = Side::First;
    watcher.look_again();
    return stop({thread, text("This thread is about to make the first of two accesses that race.\n"
                              "\"other\" goes on to the second, by ",
                              race.second_side, ".\n")});
  }
}

bool Debugger::replays_past(const Finding& finding) {
  Race& race = session.race;
  if (race.replay == Race::Replay::None) return false;
  if (steps_ != race.second_step || !is_race(finding) || !finding.other ||
      finding.other->site != race.site) {
    take_news(*view.inspector.memory.device);
    return true;
  }
  if (race.replay == Race::Replay::Searching) {
    if (race.first_step != 0) race.replay = Race::Replay::ToFirst;
    end_run(race.first_step != 0 ? Session::Wish::Run : Session::Wish::None);
  }
  hide_program_output(false);
  race.replay = Race::Replay::None;
  watcher.look_again();
  return false;
}

}  // namespace sim::debug
