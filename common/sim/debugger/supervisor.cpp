// The way in. This library is the simulator with a debugger attached. Before the program has begun,
// its process becomes the debugger's session, and each run is a copy of that process.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <sstream>

#include "sim/debugger/console.hpp"
#include "sim/debugger/debugger.hpp"
#include "sim/debugger/refusal.hpp"
#include "sim/debugger/source.hpp"

namespace sim::debug {
namespace {

/// Null if nobody asked for one, as in a program that the debugged one has started.
Debugger* the_debugger = nullptr;

std::optional<std::string> take_variable(const char* name) {
  const char* value = std::getenv(name);
  if (!value) return std::nullopt;
  std::string copy = value;
  unsetenv(name);
  return copy;
}

std::optional<std::vector<std::string>> batch_of(const std::optional<std::string>& script) {
  if (!script) return std::nullopt;
  std::vector<std::string> commands;
  std::istringstream lines(*script);
  for (std::string line; std::getline(lines, line);) commands.push_back(line);
  return commands;
}

void prepare_run(Session& session) {
  session.wish = Session::Wish::None;
  std::erase_if(session.breakpoints, [](const Breakpoint& each) {
    if (!each.is_watchpoint() || each.is_repeatable) return false;
    say(text("Watchpoint ", each.number, " is deleted, because it belongs to the last run."));
    return true;
  });
  for (Breakpoint& each : session.breakpoints) each.hits = 0;
  session.save();
  rewind_program_input();
}

void report_end(Session& session, int status) {
  if (session.race.replay != Race::Replay::None) {
    session.race = {};
    session.has_failed_command = true;
    return complain(
        "This run did not come to the same race, and was ended. A seed repeats a run only if the "
        "program's input is the same, and does not depend on the time or on host threads.");
  }
  if (WIFSIGNALED(status)) {
    return say(text("[The program was ended by a signal: ", strsignal(WTERMSIG(status)), "]"));
  }
  for (const Breakpoint& each : session.breakpoints) {
    if (each.is_enabled && each.hits == 0 && !each.is_watchpoint())
      say(text("No thread has stopped at breakpoint ", each.number, "."));
  }
  say(WEXITSTATUS(status) == 0
          ? "[The program exited normally]"
          : text("[The program exited with status ", WEXITSTATUS(status), "]"));
}

/// Returns only in a copy that is to run the program.
void supervise(Debugger& debugger) {
  Session& session = debugger.session;
  for (;;) {
    if (session.wish == Session::Wish::None) debugger.converse();
    if (session.wish == Session::Wish::Quit)
      _exit(session.has_failed_command && !is_interactive() ? EXIT_FAILURE : EXIT_SUCCESS);
    prepare_run(session);
    const pid_t program = fork();
    if (program < 0) reject("The debugger cannot start the program: ", std::strerror(errno), ".");
    if (program == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      return;
    }
    int status = 0;
    while (waitpid(program, &status, 0) < 0 && errno == EINTR) continue;
    session.load();
    if (session.wish == Session::Wish::None) report_end(session, status);
  }
}

// Before the library's other start-up code, so that each run has its own of that.
[[gnu::constructor(101)]] void begin_session() {
  const std::optional<std::string> source = take_variable("KERNELCRAFT_DEBUG_SOURCE");
  const char* nvcc_files = std::getenv("KERNELCRAFT_SIM_NVCC_FILES");
  if (!source || !nvcc_files) return;
  try {
    open_console(batch_of(take_variable("KERNELCRAFT_DEBUG_BATCH")));
    std::signal(SIGINT, SIG_IGN);
    read_sources(nvcc_files, *source);
    if (is_interactive())
      say("\"run\" runs to the first finding, \"start\" stops in the first kernel, and \"help\" "
          "lists all commands.");
    the_debugger = new Debugger;
    supervise(*the_debugger);
  } catch (const std::exception& error) {
    complain(text("The debugger cannot go on: ", error.what()));
    _exit(2);
  }
}

[[gnu::constructor]] void attach_debugger() {
  if (the_debugger) the_debugger->attach();
}

}  // namespace
}  // namespace sim::debug
