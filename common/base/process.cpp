#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include <fmt/format.h>

#include "base/cancel.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace kernelcraft {
namespace {

using Clock = std::chrono::steady_clock;

[[noreturn]] void fail_to_start(const Command& command, int error) {
  throw CourseError(fmt::format("Cannot start {}: {}.", command.arguments[0], strerror(error)));
}

struct Pipe {
  Descriptor reader;
  Descriptor writer;

  explicit Pipe(const Command& command) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start(command, errno);
    reader = Descriptor(ends[0]);
    // Out of the way of the descriptors that the child rearranges.
    writer = Descriptor(fcntl(Descriptor(ends[1]).get(), F_DUPFD_CLOEXEC, kChannelDescriptor + 1));
  }
};

std::vector<std::string> child_environment(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!command.environment.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.environment) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// A running child. It is killed, with its process group, on every way out.
class Child {
 public:
  Child(const Command& command, int output, int channel) : own_group_(!command.attached) {
    // Other threads may hold locks at the fork, so all allocation comes before it.
    const std::vector<std::string> environment = child_environment(command);
    const std::vector<char*> argv = c_strings(command.arguments);
    const std::vector<char*> envp = c_strings(environment);
    Pipe failure(command);

    pid_ = fork();
    if (pid_ < 0) fail_to_start(command, errno);
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (own_group_) detach(output);
      if (command.before_exec) command.before_exec();
      if (command.on_channel_line) dup2(channel, kChannelDescriptor);
      if (command.directory.empty() || chdir(command.directory.c_str()) == 0) {
        execvpe(argv[0], argv.data(), envp.data());
      }
      const int error = errno;
      write_all(failure.writer.get(), {reinterpret_cast<const char*>(&error), sizeof error});
      _exit(127);
    }
    failure.writer.close();
    if (int error = 0; read(failure.reader.get(), &error, sizeof error) > 0) {
      finish();
      fail_to_start(command, error);
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ > 0) finish();
  }

  int number() const { return pid_; }

  // Leaves the child unreaped, so that its number cannot be reused before finish() kills the group.
  bool has_exited() const {
    siginfo_t info{};
    return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0;
  }

  int finish() {
    if (own_group_) kill(-pid_, SIGKILL);
    kill(pid_, SIGKILL);
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    return status;
  }

 private:
  static void detach(int output) {
    setpgid(0, 0);
    const rlimit no_core_file{0, 0};
    setrlimit(RLIMIT_CORE, &no_core_file);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
  }

  bool own_group_;
  pid_t pid_ = 0;
};

// Reads a child's output and channel, and keeps its deadline.
class Listener {
 public:
  Listener(const Command& command, Exit& exit) : command_(command), exit_(exit) {
    set_limit(command.time_limit);
  }

  bool is_overdue() const { return Clock::now() > deadline_; }

  // Returns whether anything arrived.
  bool listen(Descriptor& output, Descriptor& channel, int wait_ms) {
    std::array<pollfd, 2> ends{{{output.get(), POLLIN, 0}, {channel.get(), POLLIN, 0}}};
    if (poll(ends.data(), ends.size(), wait_ms) <= 0) return false;
    if (ends[0].revents != 0) take_output(read_from(output));
    if (ends[1].revents != 0) take_channel(read_from(channel));
    return true;
  }

 private:
  std::string_view read_from(Descriptor& end) {
    const ssize_t count = read(end.get(), block_.data(), block_.size());
    if (count == 0) end.close();
    return {block_.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
  }

  void take_output(std::string_view text) {
    if (command_.on_output) command_.on_output(text);
    const std::size_t room = Exit::kOutputLimit - exit_.output.size();
    exit_.output += text.substr(0, room);
    exit_.output_was_cut |= text.size() > room;
  }

  void take_channel(std::string_view text) {
    for (const char letter : text) {
      if (letter == '\n') {
        set_limit(command_.on_channel_line(std::exchange(line_, {})));
      } else if (line_.size() < Exit::kOutputLimit) {
        line_ += letter;
      }
    }
  }

  void set_limit(std::optional<Seconds> limit) {
    if (limit) deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(*limit);
  }

  const Command& command_;
  Exit& exit_;
  Clock::time_point deadline_ = Clock::time_point::max();
  std::string line_;
  std::array<char, 65536> block_{};
};

}  // namespace

Exit run(const Command& command) {
  Pipe output(command);
  Pipe channel(command);
  Child child(command, output.writer.get(), channel.writer.get());
  output.writer.close();
  channel.writer.close();

  Exit exit;
  Listener listener(command, exit);
  while (!child.has_exited() && !exit.timed_out && !exit.passed_limit) {
    throw_if_cancelled();
    // Once its output is closed, the child is about to go.
    const bool leaving = !command.attached && !output.reader.is_open();
    listener.listen(output.reader, channel.reader, leaving ? 1 : 20);
    exit.timed_out = listener.is_overdue();
    if (command.passed_limit) exit.passed_limit = command.passed_limit(child.number());
  }
  const int status = child.finish();
  // Bounded, because a process that left the group could go on writing for ever.
  for (int reads = 0; reads < 64 && listener.listen(output.reader, channel.reader, 0); ++reads) {
  }
  if (stop_signal() != 0) throw Cancelled();

  if (WIFSIGNALED(status)) exit.signal = WTERMSIG(status);
  if (WIFEXITED(status)) exit.code = WEXITSTATUS(status);
  return exit;
}

}  // namespace kernelcraft
