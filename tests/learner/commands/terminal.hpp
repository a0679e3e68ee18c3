#pragma once

// A command of the course on a pseudo-terminal.

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>

#include "learner.hpp"

namespace kernelcraft {

class Terminal {
 public:
  Terminal(const Learner& learner, const std::vector<std::string>& words)
      : master_(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)) {
    REQUIRE((grantpt(master_.get()) == 0 && unlockpt(master_.get()) == 0));
    const std::string device = ptsname(master_.get());
    slave_ = Descriptor(open(device.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
    std::string script = "cd " + shell_quote(learner.home.string()) + " && exec env";
    for (const auto& [name, value] : learner.environment) {
      script.append(" ").append(name).append("=").append(shell_quote(value));
    }
    script += " " + shell_quote(learner.program.string()) + " " + join(words, " ");

    pid_ = fork();
    REQUIRE(pid_ >= 0);
    if (pid_ > 0) return;
    setsid();
    std::signal(SIGINT, SIG_DFL);  // a job in the background inherits it as ignored
    const int own = open(device.c_str(), O_RDWR | O_CLOEXEC);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(own, stream);
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() {
    if (pid_ <= 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  void press(std::string_view keys) const { REQUIRE(write_all(master_.get(), keys)); }

  // Returns all that was shown up to `text`, since the last call.
  std::string await(const std::string& text) {
    listen_until([&] { return contains(unread_, text); });
    REQUIRE_THAT(unread_, says(text));
    const std::size_t end = unread_.find(text) + text.size();
    return std::exchange(unread_, unread_.substr(end)).substr(0, end);
  }

  // The status as a shell gives it.
  int await_exit() {
    int status = 0;
    REQUIRE(listen_until([&] { return waitpid(pid_, &status, WNOHANG) == pid_; }));
    pid_ = 0;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  }

  bool is_in_line_mode() const { return (modes().c_lflag & (ICANON | ECHO)) == (ICANON | ECHO); }

  void await_modes(bool in_line_mode) {
    REQUIRE(listen_until([&] { return is_in_line_mode() == in_line_mode; }));
  }

  // What a shell does at Ctrl-Z, and does not undo at fg.
  void enter_line_mode() const {
    termios changed = modes();
    changed.c_lflag |= ICANON | ECHO;
    tcsetattr(slave_.get(), TCSANOW, &changed);
  }

 private:
  termios modes() const {
    termios found{};
    REQUIRE(tcgetattr(slave_.get(), &found) == 0);
    return found;
  }

  template <class Condition>
  bool listen_until(const Condition& holds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(120);
    while (!holds()) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      pollfd screen{master_.get(), POLLIN, 0};
      std::array<char, 4096> block{};
      if (poll(&screen, 1, 20) <= 0) continue;
      const ssize_t count = read(master_.get(), block.data(), block.size());
      if (count > 0) unread_.append(block.data(), count);
    }
    return true;
  }

  Descriptor master_;
  Descriptor slave_;
  pid_t pid_ = 0;
  std::string unread_;
};

}  // namespace kernelcraft
