#include "sim/debugger/console.hpp"

#include <fcntl.h>
#include <histedit.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>

#include "base/interrupts.hpp"

namespace sim::debug {
namespace {

constexpr const char* kPrompt = "(debug) ";
constexpr std::size_t kLongestLine = 2000;
constexpr int kRememberedCommands = 200;

struct Console {
  std::optional<std::vector<std::string>> batch;
  // Copies, because the program may close or redirect its own.
  int input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 100);
  int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 100);
  int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 100);
  off_t start_of_input = lseek(STDIN_FILENO, 0, SEEK_CUR);
  bool hides_output = false;
  EditLine* editor = nullptr;
  ::History* history = nullptr;
};

Console& console() {
  static Console& instance = *new Console;
  return instance;
}

volatile std::sig_atomic_t interrupted = 0, kernel_is_running = 0;

void write_whole(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return;
    if (count > 0) bytes.remove_prefix(count);
  }
}

void on_interrupt(int signal) {
  if (interrupted != 0) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  interrupted = 1;
  if (kernel_is_running != 0) return;
  write_whole(
      console().errors,
      "\nThe program is in host code, and will stop at its next kernel. Ctrl-C again ends it.\n");
}

std::optional<std::string> edit_line(const std::vector<std::string>& earlier) {
  HistEvent event;
  history(console().history, &event, H_CLEAR);
  for (const std::string& line : earlier) history(console().history, &event, H_ENTER, line.c_str());
  const kernelcraft::HarmlessInterrupts end_the_line;
  for (;;) {
    int count = 0;
    if (const char* line = el_gets(console().editor, &count)) return line;
    const bool was_interrupted = count < 0 && errno == EINTR;
    say("");
    if (!was_interrupted) return std::nullopt;
  }
}

/// A byte at a time, because the next line may be for another process.
std::optional<std::string> read_line() {
  std::string line;
  for (char letter = 0; letter != '\n';) {
    const ssize_t count = read(console().input, &letter, 1);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return line.empty() ? std::nullopt : std::optional(line);
    if (line.size() <= kLongestLine) line += letter;
  }
  return line;
}

std::optional<std::string> next_line(Session& session) {
  if (is_interactive()) return edit_line(session.typed);
  const auto& batch = console().batch;
  if (!batch) return read_line();
  if (session.commands_read == batch->size()) return std::nullopt;
  return (*batch)[session.commands_read++];
}

}  // namespace

void open_console(std::optional<std::vector<std::string>> batch) {
  Console& self = console();
  self.batch = std::move(batch);
  if (self.batch || isatty(self.input) == 0 || isatty(self.output) == 0) return;
  self.editor = el_init("kernelcraft", fdopen(self.input, "r"), fdopen(self.output, "w"), stderr);
  self.history = history_init();
  HistEvent event;
  history(self.history, &event, H_SETSIZE, kRememberedCommands);
  el_set(self.editor, EL_HIST, history, self.history);
  el_set(self.editor, EL_EDITOR, "emacs");
  el_set(self.editor, EL_SIGNAL, 1);
  el_set(self.editor, EL_PROMPT, +[](EditLine*) { return kPrompt; });
}

bool is_interactive() { return console().editor != nullptr; }

std::optional<std::string> read_command(Session& session) {
  std::fflush(stdout);
  std::optional<std::string> line = next_line(session);
  if (!line) return line;
  line->erase(line->find_last_not_of(" \t\r\n") + 1);
  line->erase(0, line->find_first_not_of(" \t"));
  if (line->size() > kLongestLine) {
    complain("A command may have at most " + std::to_string(kLongestLine) + " characters.");
    session.has_failed_command = true;
    return "#";
  }
  if (line->empty()) return line;
  if (!is_interactive()) say(kPrompt + *line);
  if (session.typed.size() == kRememberedCommands) session.typed.erase(session.typed.begin());
  session.typed.push_back(*line);
  return line;
}

void say(const std::string& line) {
  std::fflush(stdout);
  write_whole(console().output, line + "\n");
}

void complain(const std::string& line) {
  std::fflush(stdout);
  write_whole(console().errors, line + "\n");
}

void hide_program_output(bool hides) {
  if (console().hides_output == hides) return;
  console().hides_output = hides;
  std::fflush(stdout);
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(hides ? nowhere : console().output, STDOUT_FILENO);
  dup2(hides ? nowhere : console().errors, STDERR_FILENO);
  close(nowhere);
}

void rewind_program_input() {
  if (console().batch) lseek(STDIN_FILENO, console().start_of_input, SEEK_SET);
}

void catch_interrupts() { std::signal(SIGINT, on_interrupt); }
bool is_interrupted() { return interrupted != 0; }
void forget_interrupt() { interrupted = 0; }
void note_kernel_running(bool is_running) { kernel_is_running = is_running ? 1 : 0; }

}  // namespace sim::debug
