#include "sim/debugger/debugger.hpp"

#include <unistd.h>

#include <csignal>
#include <utility>

#include "sim/debugger/commands.hpp"

namespace sim::debug {
namespace {

constexpr u64 kStepsInToolkit = 65'536;

bool is_at(const Breakpoint& breakpoint, const Point& point) {
  if (breakpoint.kind == Breakpoint::Kind::Function)
    return point.begins_function && is_function_named(*point.begins_function, breakpoint.subject);
  return breakpoint.kind == Breakpoint::Kind::Line && breakpoint.line == point.line.number &&
         breakpoint.subject == *point.line.file;
}

}  // namespace

void Debugger::attach() {
  program_ = getpid();
  view.inspector.memory.device =
      &observe_device(*this, [this](const Finding& finding) { found(finding); });
  if (session.stops_at_start) motion_.kind = Motion::Kind::ToAnyLine;
  hide_program_output(session.race.replay != Race::Replay::None);
  catch_interrupts();
}

void Debugger::converse() {
  for (is_resumed_ = false; !is_resumed_; session.save()) {
    const std::optional<std::string> line = read_command(session);
    try {
      line ? run_command(*this, *line) : end_run(Session::Wish::Quit);
    } catch (const std::exception& error) {
      complain(error.what());
      session.has_failed_command = true;
    }
    forget_interrupt();
  }
}

void Debugger::resume(Motion motion) {
  motion_ = std::move(motion);
  is_resumed_ = true;
}

void Debugger::end_run(Session::Wish wish) {
  session.wish = wish;
  is_resumed_ = true;
  if (!is_running()) return;
  session.save();
  // This may be a copy that the program has made of itself.
  kill(program_, SIGKILL);
  _exit(0);
}

bool Debugger::is_silent() const {
  return session.race.replay != Race::Replay::None ||
         is_trying_a_schedule(*view.inspector.memory.device);
}

void Debugger::show_focus(const std::string& reason, bool is_brief) {
  const std::size_t whole_lines = reason.rfind('\n') + 1;
  if (whole_lines > 0) say(reason.substr(0, whole_lines - 1));
  if (!view.has_focus()) return;
  const std::string heading = heading_of(view.focus());
  if (std::exchange(last_heading_, heading) != heading) say(heading);
  if (!view.has_frame()) return say("It has exited.");
  if (!is_brief) say(reason.substr(whole_lines) + view.describe(view.frame()));
  view.show_source_line();
}

void Debugger::stop(const Stop& stop, bool is_brief) {
  tell_news();
  view.focus_on(stop.thread);
  show_focus(stop.reason, is_brief);
  show_displays(*this);
  motion_ = {};
  session.save();
  converse();
  view.focus_on({});
  race_side_ = Side::Neither;
  last_breakpoint = 0;
}

void Debugger::tell_news() {
  std::string news = without_folder(take_news(*view.inspector.memory.device));
  if (news.empty()) return;
  news.pop_back();
  say(news);
}

void Debugger::executing(Warp& warp, const Instruction& instruction, LaneMask path,
                         LaneMask lanes) {
  const Step step = step_of(warp, instruction, path, lanes);
  const Point* point = view.inspector.follow(step);
  last_warp_ = &warp;
  ++steps_;
  if (is_trying_a_schedule(*view.inspector.memory.device)) return;
  if (session.race.second_step != 0) follow_race(step);
  // The user's own code is the better place, but the toolkit's may be where the kernel spins.
  if (is_interrupted() && step.at.origin &&
      ((point && point->is_stop) || steps_ % kStepsInToolkit == 0)) {
    session.race.replay = Race::Replay::None;
    hide_program_output(false);
    const bool moves_here = motion_.thread.warp == &warp && has_lane(path, motion_.thread.lane);
    return stop(
        {moves_here ? motion_.thread : Thread{&warp, first_lane(path)}, "\nInterrupted.\n"});
  }
  if (is_silent()) return;
  if (const auto changed = watcher.memory_stop()) return stop(*changed);
  if (motion_.thread && !has_lane(live_lanes(*motion_.thread.warp), motion_.thread.lane))
    lose_moving_thread();
  if (!point || !point->is_stop) return;
  if (const auto changed = watcher.variable_stop(step, *point)) return stop(*changed);
  if (const auto hit = breakpoint_stop(step, *point)) return stop(*hit);
  if (motion_.kind != Motion::Kind::Free) follow_motion(step, *point);
}

std::optional<Stop> Debugger::breakpoint_stop(const Step& step, const Point& point) {
  if (!point.begins_line || motion_.kind == Motion::Kind::ToEndOfGrid) return std::nullopt;
  LaneMask lanes = step.path;
  // Otherwise each step over a barrier would end in another warp.
  if (motion_.thread) {
    const bool has_moved = !motion_.is_at_start({step.at.depth, point.inlined_calls}, point) ||
                           motion_.kind >= Motion::Kind::Onwards;
    lanes &= motion_.thread.warp == &step.warp && has_moved ? lane_bit(motion_.thread.lane) : 0;
  }
  for (auto each = session.breakpoints.begin(); each != session.breakpoints.end(); ++each) {
    if (!each->is_enabled || !is_at(*each, point)) continue;
    for (const int lane : Lanes{lanes}) {
      const Thread thread{&step.warp, lane};
      try {
        if (!view.passes(thread, each->filter)) continue;
      } catch (const Refusal& refusal) {
        return Stop{thread, text("The condition of breakpoint ", each->number,
                                 " has no value for this thread. ", refusal.what(), "\n")};
      }
      if (!counts_as_stop(*each)) break;
      last_breakpoint = each->number;
      const char* title = each->is_temporary ? "Temporary breakpoint " : "Breakpoint ";
      if (each->is_temporary) session.breakpoints.erase(each);
      return Stop{thread, text(title, last_breakpoint, ", ")};
    }
  }
  return std::nullopt;
}

bool Debugger::ends_grid(const Step& step) const {
  if (step.returning == 0 || step.at.depth > 0) return false;
  const Thread thread{&step.warp, 0};
  const Coordinates at = coordinates_of(thread);
  if (at.launch != motion_.launch || ended_blocks_.at(at.launch).size() + 1 < at.grid_size.volume())
    return false;
  int live = 0;
  for (u32 index = 0; index < thread_count(block_of(thread)); index += kWarpSize)
    live += std::popcount(live_lanes(*thread_of(block_of(thread), index).warp));
  return live == std::popcount(step.returning);
}

void Debugger::follow_motion(const Step& step, const Point& point) {
  const Thread first{&step.warp, first_lane(step.path)};
  if (motion_.kind == Motion::Kind::ToAnyLine) return stop({first});
  if (motion_.kind == Motion::Kind::ToEndOfGrid) {
    if (ends_grid(step)) stop({first, "The last threads of the kernel are about to exit.\n"});
    return;
  }
  const Thread thread = motion_.thread;
  if (thread.warp != &step.warp || !has_lane(step.path, thread.lane)) return;
  const Level level{step.at.depth, point.inlined_calls};
  if (motion_.kind == Motion::Kind::Out && motion_.result_type &&
      has_lane(step.returning, thread.lane) && level.calls == motion_.level.calls) {
    if (const auto address = address_of_result(thread, step.at)) {
      motion_.result = loaded({motion_.result_type, address}, view.inspector.memory);
      motion_.result->address.reset();
    }
  }
  if (!motion_.has_arrived(level, point)) return;
  if (motion_.repeats > 0) {
    view.focus_on(thread);
    view.show_source_line();
    const u32 repeats = motion_.repeats - 1;
    motion_ = Motion::from(view, motion_.kind);
    motion_.repeats = repeats;
    return;
  }
  std::string reason;
  if (motion_.result) {
    const Value result = referent(*motion_.result, view.inspector.memory);
    reason = text("Value returned is ", view.remember(result), " = ", view.show(result), "\n");
  }
  const std::vector<StackFrame> stack = view.inspector.stack_of(thread);
  const bool is_in_same_call = motion_.callers.size() + 1 == stack.size() - users_frame(stack);
  stop({thread, reason}, is_in_same_call);
}

void Debugger::lose_moving_thread() {
  say(text("The thread in focus, ", name_of_thread(motion_.thread), ", has exited."));
  motion_ = {Motion::Kind::ToAnyLine};
}

void Debugger::accessed(const Request& request, const Effect&) {
  if (!session.breakpoints.empty() && !is_silent()) watcher.accessed(request);
}

void Debugger::block_started(Block& block) {
  std::vector<Block*>& blocks = view.inspector.memory.blocks;
  if (blocks.empty()) session.load();  // A copy of the program may have taken commands.
  blocks.push_back(&block);
  note_kernel_running(true);
  if (ended_blocks_.try_emplace(coordinates_of(thread_of(block, 0)).launch).second)
    watcher.look_again();
}

void Debugger::block_ended(Block& block) {
  if (!is_silent()) {
    if (const auto changed = watcher.memory_stop()) stop(*changed);
    if (motion_.thread && &block_of(motion_.thread) == &block) lose_moving_thread();
    watcher.forget(block);
  }
  const Coordinates at = coordinates_of(thread_of(block, 0));
  std::set<u64>& ended = ended_blocks_[at.launch];
  ended.insert(at.grid_size.index_of(at.block));
  if (ended.size() == at.grid_size.volume()) ended_blocks_.erase(at.launch);
  std::erase(view.inspector.memory.blocks, &block);
  last_warp_ = nullptr;
  note_kernel_running(!ended_blocks_.empty());
}

void Debugger::work_dropped() {
  if (!is_silent()) tell_news();
  for (Block* block : view.inspector.memory.blocks) watcher.forget(*block);
  view.inspector.memory.blocks.clear();
  ended_blocks_.clear();
  last_warp_ = nullptr;
  if (motion_.kind != Motion::Kind::ToAnyLine) motion_ = {};
  note_kernel_running(false);
}

bool Debugger::has_ended(u32 launch, u64 block) const {
  const auto found = ended_blocks_.find(launch);
  return found != ended_blocks_.end() && found->second.contains(block);
}

Thread Debugger::thread_at(const Witness& witness) const {
  std::vector<Block*> blocks = view.inspector.memory.blocks;
  // Several launches of one kernel may be running.
  if (last_warp_) blocks.insert(blocks.begin(), &block_of(Thread{last_warp_, 0}));
  for (Block* block : blocks) {
    const Coordinates at = coordinates_of(thread_of(*block, 0));
    const u64 index = at.block_size.index_of(witness.thread);
    if (at.kernel == witness.kernel && at.block == witness.block && index < thread_count(*block))
      return thread_of(*block, index);
  }
  return {};
}

void Debugger::found(const Finding& finding) {
  if (is_trying_a_schedule(*view.inspector.memory.device) || replays_past(finding)) return;
  session.load();
  const Thread thread = thread_at(finding.where);
  note_race(finding, thread);
  stop({thread, race_side_ == Side::Second
                    ? "This is the second of the two accesses. \"other\" goes back to the first.\n"
                    : ""});
}

}  // namespace sim::debug
