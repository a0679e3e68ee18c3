// What outlasts a run of the program. Each run is a copy of the process, and hands this back.
#pragma once

#include <string>
#include <vector>

#include "ptx/basics.hpp"

namespace sim::debug {

/// The threads that something applies to. A position is empty, for any, or has three numbers.
struct ThreadFilter {
  std::vector<u32> block, thread;
  std::string condition;
};

struct Breakpoint {
  enum class Kind : u8 { Line, Function, Write, Read, Access, Variable };

  bool is_watchpoint() const { return kind >= Kind::Write; }

  u32 number = 0;
  Kind kind = Kind::Line;
  std::string subject;  ///< The path of the file, the function, or the expression that is watched.
  u32 line = 0;
  ThreadFilter filter;
  bool is_enabled = true, is_temporary = false;
  u64 hits = 0, hits_to_ignore = 0;

  // Of a watchpoint on memory.
  u64 address = 0, bytes = 0;
  std::string element_type;
  bool is_repeatable = false;  ///< It means the same in the next run.
};

struct Display {
  u32 number = 0;
  std::string expression;  ///< With its format.
};

/// The last race that was found. A step is the count of instructions that came before.
struct Race {
  enum class Replay : u8 { None, Searching, ToFirst, ToSecond };

  u64 first_step = 0, second_step = 0;  ///< Zero while unknown.
  Replay replay = Replay::None;
  std::string second_side;  ///< In words.

  // The first access, as far as the finding describes it.
  std::string kernel;
  ThreadFilter filter;
  u32 site = 0;
  u64 first_byte = 0, end_byte = 0;
};

struct Session {
  enum class Wish : u8 { None, Run, Quit };

  /// Takes over what another process has saved since, if anything.
  void load();
  void save();

  std::vector<Breakpoint> breakpoints;
  std::vector<Display> displays;
  u32 breakpoints_made = 0, displays_made = 0;
  std::vector<std::string> typed;  ///< The last commands, for the arrow keys.
  u64 commands_read = 0;
  bool has_failed_command = false;
  bool stops_at_start = false;
  Race race;
  Wish wish = Wish::None;
  u64 version = 0;
};

}  // namespace sim::debug
