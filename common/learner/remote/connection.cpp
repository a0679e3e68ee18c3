#include "learner/remote/connection.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/process.hpp"
#include "base/terminal.hpp"
#include "base/text.hpp"
#include "judge/run/judge.hpp"

namespace kernelcraft {
namespace {

constexpr char kMarkStart = '\x1e';
constexpr int kSshFailed = 255;

// Two copies of the course, here or on another laptop, must not replace each other there.
std::string name_of_host_copy(const fs::path& root) {
  std::array<char, 256> machine{};
  gethostname(machine.data(), machine.size() - 1);
  return fmt::format("{:016x}", stable_hash(machine.data() + root.string()));
}

class Conversation {
 public:
  Conversation(const Host& host, const fs::path& root, const Parcel& course, const Parcel& job)
      : host_(host), course_(course), job_(job) {
    std::vector<std::string> words{token_, name_of_host_copy(root), digest_of(course)};
    words.insert(words.end(), host.prefix.begin(), host.prefix.end());
    for (std::string& word : words) word = shell_quote(word);
    unsent_ = fmt::format("{}\nserve {}; exit\n", course.at("tools/on-host.sh").content,
                          join(words, " "));
  }

  // Sends and receives all that it can without waiting.
  void advance(int line) {
    std::array<char, 65536> block{};
    // Bounded, so that Ctrl-C gets through to a program that prints without end.
    for (int reads = 0; reads < 64; ++reads) {
      const ssize_t count = recv(line, block.data(), block.size(), MSG_DONTWAIT);
      if (count <= 0) break;
      unread_.append(block.data(), count);
    }
    read_marks();
    const ssize_t sent = send(line, unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) unsent_.erase(0, sent);
  }

  std::string conclude(const Exit& ssh) const {
    if (stage_ == Stage::finished) return reply_;
    throw CourseError(why_unfinished(ssh) + " This is no verdict, and nothing is recorded.");
  }

 private:
  enum class Stage { connecting, sending, queued, building, running, replying, finished };

  void read_marks() {
    const std::string start = kMarkStart + token_ + " ";
    for (;;) {
      const std::size_t at = unread_.find(start);
      if (at == std::string::npos) {
        // The end may be the beginning of a mark.
        const std::size_t last = unread_.rfind(kMarkStart);
        const bool is_partial =
            last != std::string::npos && start.starts_with(unread_.substr(last));
        return take_text(is_partial ? last : unread_.size());
      }
      take_text(at);
      const std::size_t end = unread_.find('\n');
      if (end == std::string::npos) return;
      take_mark(unread_.substr(start.size(), end - start.size()));
      unread_.erase(0, end + 1);
    }
  }

  void take_text(std::size_t length) {
    if (stage_ == Stage::running) show(std::string_view(unread_).substr(0, length));
    if (stage_ == Stage::replying) reply_.append(unread_, 0, length);
    unread_.erase(0, length);
  }

  void take_mark(const std::string& word) {
    if (word == "connected") {
      stage_ = Stage::sending;
    } else if (word == "lacks-course") {
      notify(fmt::format("Setting the course up on {}. It takes a few minutes, once.", host_.name));
      enclose(course_);
    } else if (word == "other-version") {
      notify(fmt::format("{} has another version of the course. Sending this one.", host_.name));
      enclose(course_);
    } else if (word == "ready") {
      enclose(job_);
    } else if (word == "queued") {
      stage_ = Stage::queued;
    } else if (word == "started") {
      stage_ = Stage::building;
    } else if (word == kOutputMark) {
      stage_ = Stage::running;
    } else if (word == kReplyMark) {
      stage_ = Stage::replying;
    } else if (word == "end" && stage_ == Stage::replying) {
      stage_ = Stage::finished;
    }
  }

  void enclose(const Parcel& parcel) {
    const std::string archive = archive_of(parcel);
    unsent_ += fmt::format("{}\n{}", archive.size(), archive);
  }

  std::string why_unfinished(const Exit& ssh) const {
    const std::string& name = host_.name;
    const bool has_ssh_failed = ssh.code == kSshFailed || ssh.signal != 0;
    if (stage_ == Stage::connecting && has_ssh_failed) {
      return fmt::format("ssh could not reach {0}, or log in. Try: ssh {0}\n{1}", name,
                         host_.may_ask ? "Add --here to use this machine."
                                       : "Watch mode cannot ask for a password, so use a key.");
    }
    if (has_ssh_failed) return fmt::format("The connection to {} was lost.", name);
    if (stage_ == Stage::connecting) return fmt::format("{} did not start bash.", name);
    if (stage_ == Stage::sending)
      return fmt::format("The files could not be stored on {}. Is its disk or your quota full?",
                         name);
    if (stage_ == Stage::queued) {
      return fmt::format(
          "\"{}\" on {} ended with status {} before it started the course. The queue may be full, "
          "or the request refused.",
          join(host_.prefix, " "), name, ssh.code);
    }
    if (stage_ == Stage::building)
      return fmt::format("The course could not be set up on {}, for the reason above.", name);
    return fmt::format("The command on {} was stopped before it finished, as by a time limit.",
                       name);
  }

  const Host& host_;
  const Parcel& course_;
  const Parcel& job_;
  const std::string token_ = fmt::format("{:08x}{:08x}", fresh_seed(), fresh_seed());
  Stage stage_ = Stage::connecting;
  std::string unsent_;
  std::string unread_;
  std::string reply_;
};

}  // namespace

std::string mark_of(const std::string& token, std::string_view word) {
  return fmt::format("{}{} {}\n", kMarkStart, token, word);
}

std::string visit(const Host& host, const fs::path& root, const Parcel& course, const Parcel& job) {
  require_host_name(host.name);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw CourseError(fmt::format("Cannot start ssh: {}.", std::strerror(errno)));
  const Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);

  Command ssh{.arguments = {"ssh", "-T", "-oRemoteCommand=none", "-oServerAliveInterval=15"},
              .attached = true};
  if (!host.may_ask) ssh.arguments.emplace_back("-oBatchMode=yes");
  // Every login shell reads these words alike. All else goes to bash through its standard input.
  ssh.arguments.insert(ssh.arguments.end(), {"--", host.name, "exec bash -l -s"});
  ssh.before_exec = [&] {
    dup2(theirs.get(), STDIN_FILENO);
    dup2(theirs.get(), STDOUT_FILENO);
  };
  Conversation conversation(host, root, course, job);
  ssh.passed_limit = [&](int) -> std::optional<std::string> {
    conversation.advance(ours.get());
    return std::nullopt;
  };
  Activity::clear_line();
  const Exit exit = run(ssh);
  conversation.advance(ours.get());
  return conversation.conclude(exit);
}

}  // namespace kernelcraft
