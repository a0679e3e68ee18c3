// Notices when what a watchpoint names is read or changed.
#pragma once

#include "sim/debugger/view.hpp"

namespace sim::debug {

/// Why the program stops, and for whom.
struct Stop {
  Thread thread;
  std::string reason = {};  ///< Whole lines, and then perhaps the start of the one with the frame.
};

class Watcher {
 public:
  Watcher(View& view, Session& session) : view_(view), session_(session) {}

  /// Completes a new watchpoint, whose subject is an expression. Throws Refusal.
  void prepare(Breakpoint& watchpoint);
  /// Takes all memory as it is now, since the host may have changed it.
  void look_again();

  void accessed(const Request& request);
  /// Call these once the instruction is complete.
  std::optional<Stop> memory_stop() { return touched_.empty() ? std::nullopt : check_memory(); }
  std::optional<Stop> variable_stop(const Step& step, const Point& point);

  /// Deletes those on the memory and the variables of a block that is about to go.
  void forget(const Block& block);

 private:
  struct Touched {
    u32 number;
    Memory::Touch touch;
    SourceLine line;
  };
  struct WatchedVariable {
    u32 number;
    Thread thread;
    const Frame* frame;
    Level level;
    Expression expression;
    std::string value;
  };

  std::optional<Stop> check_memory();
  std::optional<Stop> report(Breakpoint& watchpoint, const Touched& touched, const Contents& now);
  void remove(u32 number, const char* why);

  View& view_;
  Session& session_;
  std::map<u32, Contents> last_seen_;  ///< By number.
  std::vector<Touched> touched_;
  std::vector<WatchedVariable> variables_;
};

/// Counts a hit, and gives false if it is to be ignored.
bool counts_as_stop(Breakpoint& breakpoint);
/// Null if there is none.
Breakpoint* find_breakpoint(Session& session, u32 number);

}  // namespace sim::debug
