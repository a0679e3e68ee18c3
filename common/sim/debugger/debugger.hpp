// Follows a run as an observer, and takes commands wherever it has a reason to stop.
#pragma once

#include <sys/types.h>

#include <set>

#include "sim/debugger/motion.hpp"
#include "sim/debugger/watcher.hpp"
#include "sim/machine/observer.hpp"

namespace sim::debug {

class Debugger final : public Observer {
 public:
  /// In the copy of the process that runs the program.
  void attach();
  /// Takes commands until one lets the program go on, or start.
  void converse();

  // For commands.
  bool is_running() const { return program_ != 0; }
  void resume(Motion motion = {});
  /// Ends the program, if it is running, and leaves the rest to the process that started it.
  void end_run(Session::Wish wish);
  /// Goes from one side of the race that the program is stopped at to the other.
  void cross_race();
  bool has_ended(u32 launch, u64 block) const;
  /// Says which thread is in focus and where it is, as at a stop.
  void show_focus(const std::string& reason = {}, bool is_brief = false);

  Session session;
  View view;
  Watcher watcher{view, session};
  u32 last_breakpoint = 0;  ///< That the program is stopped at.

 private:
  bool follows_instructions() const override { return true; }
  void executing(Warp& warp, const Instruction& instruction, LaneMask path,
                 LaneMask lanes) override;
  void accessed(const Request& request, const Effect&) override;
  void block_started(Block& block) override;
  void block_ended(Block& block) override;
  void work_dropped() override;
  void found(const Finding& finding);

  /// The program only repeats an earlier run, or this is a copy that tries out a schedule.
  bool is_silent() const;
  void stop(const Stop& stop, bool is_brief = false);
  std::optional<Stop> breakpoint_stop(const Step& step, const Point& point);
  void follow_motion(const Step& step, const Point& point);
  bool ends_grid(const Step& step) const;
  void lose_moving_thread();
  void tell_news();
  Thread thread_at(const Witness& witness) const;

  // race_replay.cpp
  void follow_race(const Step& step);
  void note_race(const Finding& finding, Thread second);
  /// Whether a replay goes on past this finding.
  bool replays_past(const Finding& finding);

  pid_t program_ = 0;
  bool is_resumed_ = false;
  Motion motion_;
  u64 steps_ = 0;
  Warp* last_warp_ = nullptr;
  std::string last_heading_;
  std::map<u32, std::set<u64>> ended_blocks_;  ///< Of the grids that are running, by launch.
  enum class Side : u8 { Neither, First, Second } race_side_ = Side::Neither;
  bool has_exact_first_side_ = false;
};

}  // namespace sim::debug
