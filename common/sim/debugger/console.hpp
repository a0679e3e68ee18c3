// The debugger's share of the terminal. The program has the rest.
#pragma once

#include <optional>

#include "sim/debugger/session.hpp"

namespace sim::debug {

/// With a batch, the commands come from there, and not from standard input.
void open_console(std::optional<std::vector<std::string>> batch);
bool is_interactive();
/// Prompts for the next command. Nothing at the end of the input.
std::optional<std::string> read_command(Session& session);

/// Each writes a line, after all that the program has printed.
void say(const std::string& line);
void complain(const std::string& line);

/// For a run that only repeats an earlier one.
void hide_program_output(bool hides);
/// So that each run reads the same, if it is a file that the commands do not come from.
void rewind_program_input();

/// From now on Ctrl-C asks for a stop, and a second one that finds the first unanswered ends the
/// run.
void catch_interrupts();
/// Whether one was asked for.
bool is_interrupted();
void forget_interrupt();
/// Ctrl-C can be answered only while a kernel runs.
void note_kernel_running(bool is_running);

}  // namespace sim::debug
