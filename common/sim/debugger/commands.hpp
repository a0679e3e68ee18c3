// One function for each command. All throw Refusal.
#pragma once

#include "sim/debugger/console.hpp"
#include "sim/debugger/debugger.hpp"
#include "sim/debugger/source.hpp"
#include "sim/debugger/words.hpp"

namespace sim::debug {

/// Carries out one line.
void run_command(Debugger& debugger, const std::string& line);

using CommandHandler = void(Debugger&, Words&);

// running_commands.cpp
CommandHandler run_program, start_program, continue_program, step_into, step_over, finish_call,
    run_until, go_to_other_side, kill_program, quit_session;

// breakpoint_commands.cpp
CommandHandler set_breakpoint, set_temporary_breakpoint, watch_writes, watch_reads, watch_accesses,
    delete_breakpoints, enable_breakpoints, disable_breakpoints, set_condition, ignore_hits,
    show_breakpoints;

// data_commands.cpp
CommandHandler print_value, print_lanes, print_type, add_display, delete_displays, show_locals,
    show_arguments, show_shared, show_globals;
void show_displays(Debugger& debugger);

// source_commands.cpp
CommandHandler show_backtrace, choose_frame, go_up, go_down, list_source;

// thread_commands.cpp
CommandHandler change_focus, show_threads, show_warps, show_lanes, show_barriers, show_blocks;

}  // namespace sim::debug
