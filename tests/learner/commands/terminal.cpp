// Watch mode and colours, on a pseudo-terminal.

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>

#include "learner.hpp"

namespace kernelcraft {
namespace {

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

constexpr const char* kKeys = "q quit";

TEST_CASE_METHOD(Learner, "colour follows the terminal and NO_COLOR") {
  const auto list = [&] { return Terminal(*this, {"list"}).await("points."); };
  CHECK_THAT(list(), says("\x1b["));
  environment["NO_COLOR"] = "1";
  CHECK_THAT(list(), !says("\x1b"));
  environment["NO_COLOR"] = "";
  environment["TERM"] = "dumb";
  CHECK_THAT(list(), !says("\x1b"));
}

TEST_CASE_METHOD(Learner, "each check is shown as it finishes, and makes way for the verdict") {
  environment["NO_COLOR"] = "1";
  Terminal terminal(*this, {"check", "vector-add", "--starter"});
  terminal.await("pass  build        follows the exercise's rules\r\nChecking: ");
  CHECK_THAT(terminal.await("pass  build        defines the API\r\nChecking: "),
             !says("Needs a GPU") && !says("skip"));
  terminal.await("\x1b[Jvector-add  ");
  CHECK_THAT(terminal.await("Failed."), says("compiles") && !says("\x1b"));
}

TEST_CASE_METHOD(Learner, "watch mode checks every kind of save") {
  const fs::path starter = use_private_copy() / "starter.cu";
  write_file(answer, source_with_undefined("at_first"));
  Terminal terminal(*this, {});
  CHECK_THAT(terminal.await(kKeys), says("at_first") && says("Failed."));

  // With the same size and date, as on a drive whose clock is coarse.
  const auto date = fs::last_write_time(answer);
  std::fstream(answer) << source_with_undefined("in_place");
  fs::last_write_time(answer, date);
  CHECK_THAT(terminal.await(kKeys), says("in_place"));

  fs::rename(answer, home / "backup~");
  usleep(300'000);
  CHECK_FALSE(fs::exists(answer));
  write_file(answer, source_with_undefined("by_rename"));
  CHECK_THAT(terminal.await(kKeys), says("by_rename"));

  write_file(starter, "edited by mistake");
  CHECK_THAT(terminal.await(kKeys),
             says("Your own copy is my work/vector-add.cu") && says("starter.cu were not checked"));

  terminal.press("q");
  CHECK(terminal.await_exit() == 0);
  CHECK(terminal.is_in_line_mode());
}

TEST_CASE_METHOD(Learner, "watch mode leaves the warnings of its start on the screen") {
  write_file(answer, source_with_undefined("mine"));
  write_file(home / "my work/progress.json", "{");
  const std::string clear_screen = "[2J";
  Terminal terminal(*this, {});
  CHECK_THAT(terminal.await(kKeys), says("progress.json is damaged") && !says(clear_screen));
  terminal.press("r");
  CHECK_THAT(terminal.await(kKeys), says(clear_screen));
}

TEST_CASE_METHOD(Learner, "watch mode answers its keys, and no others") {
  write_file(answer, source_with_undefined("mine"));
  write_file(home / "my work/host-program.cu", source_with_undefined("mine"));
  Terminal terminal(*this, {"watch", "vector-add"});
  terminal.await(kKeys);
  terminal.press("l\x1b[H");  // Home, which must not spend a hint
  CHECK_THAT(terminal.await(kKeys), says("02-memory-model"));
  terminal.press("r");
  CHECK_THAT(terminal.await(kKeys), says("Failed.") && !says("Hint"));

  terminal.enter_line_mode();
  terminal.press("h");
  CHECK_THAT(terminal.await(kKeys), says("Hint 1 of 3") && !says("Hint 2"));
  terminal.press("n");
  terminal.await("my work/host-program.cu");
  terminal.press("p");
  terminal.await("my work/vector-add.cu");
}

TEST_CASE_METHOD(Learner, "watch mode can be left during a check, and restores the terminal") {
  environment["TMPDIR"] = home / "temporary";
  fs::create_directory(environment["TMPDIR"]);
  for (const auto& [keys, status] :
       std::map<std::string, int>{{"\x03", 128 + SIGINT}, {"xq", 0}, {"\x04", 0}}) {
    Terminal terminal(*this, {});
    terminal.await("Checking");
    REQUIRE_FALSE(terminal.is_in_line_mode());
    terminal.press(keys);
    CHECK(terminal.await_exit() == status);
    CHECK(terminal.is_in_line_mode());
    CHECK(fs::is_empty(environment["TMPDIR"]));
  }
}

TEST_CASE_METHOD(Learner, "a command that waits for another's build says so, and can be stopped") {
  use_private_copy();
  const FileLock building(program.parent_path() / "build.lock");
  Terminal terminal(*this, {"bench"});
  terminal.await("Waiting for another command");
  terminal.press("\x03");
  CHECK(terminal.await_exit() == 128 + SIGINT);
}

}  // namespace
}  // namespace kernelcraft
