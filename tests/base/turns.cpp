// Taking turns at something that a machine's users share.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <optional>

#include "base/cancel.hpp"
#include "base/turn.hpp"
#include "helpers.hpp"

namespace kernelcraft {
namespace {

constexpr Patience kEndless{Seconds(600)};
constexpr Patience kBrief{Seconds(0.1)};

std::string own_name(const std::string& part) { return "test/" + std::to_string(getpid()) + part; }

// Whether a turn is still to be waited for after 30 glances, which outlasts kBrief.
bool is_taken(const std::string& name, Patience patience = kEndless) try {
  int glances = 0;
  const CancelWhen tired([&] { return glances == 30; });
  const Turn turn(name, [&](Seconds) { ++glances; }, patience);
  return false;
} catch (const Cancelled&) {
  return true;
}

// A process that has the turn. Where we may, it is another user's.
class Holder {
 public:
  explicit Holder(const std::string& name) {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    const Descriptor reader(ends[0]);
    Descriptor writer(ends[1]);
    pid_ = fork();
    if (pid_ == 0) {
      const bool is_nobody = setuid(65534) == 0;
      const Turn turn(name);
      write_all(writer.get(), is_nobody ? "y" : "n");
      sleep(600);
      _exit(0);
    }
    writer.close();
    char ready = 0;
    REQUIRE(read(reader.get(), &ready, 1) == 1);
  }
  Holder(const Holder&) = delete;
  Holder& operator=(const Holder&) = delete;
  ~Holder() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  void stop() const {
    kill(pid_, SIGSTOP);
    waitpid(pid_, nullptr, WUNTRACED);
  }

 private:
  pid_t pid_;
};

TEST_CASE("turns never overlap") {
  std::atomic<int> inside = 0;
  std::atomic<int> alone = 0;
  const auto take_five = [&] {
    for (int i = 0; i < 5; ++i) {
      const Turn turn(own_name("crowd"), {}, kEndless);
      alone += ++inside == 1 ? 1 : 0;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      --inside;
    }
  };
  {
    const std::array crowd{std::jthread(take_five), std::jthread(take_five),
                           std::jthread(take_five), std::jthread(take_five)};
  }
  CHECK(alone == 20);
}

TEST_CASE("a turn holds against other processes, for its name alone, until its holder is killed") {
  std::optional<Holder> holder(own_name("a"));
  CHECK(is_taken(own_name("a")));
  CHECK_FALSE(is_taken(own_name("b")));
  holder.reset();
  CHECK_FALSE(is_taken(own_name("a")));
}

TEST_CASE("a holder that is stopped is passed over, and its successor is waited for") {
  std::optional<Holder> holder(own_name("stopped"));
  holder->stop();
  std::optional<Turn> successor(std::in_place, own_name("stopped"), nullptr, kBrief);
  holder.reset();
  CHECK(is_taken(own_name("stopped")));
  successor.reset();
  CHECK_FALSE(is_taken(own_name("stopped")));
}

TEST_CASE("a holder is waited for while it runs, but not beyond the longest turn") {
  const Turn running(own_name("running"));
  const auto outlast = [](Seconds waited) {
    if (waited > Seconds(1.5)) throw Cancelled();
  };
  CHECK_THROWS_AS(Turn(own_name("running"), outlast, {Seconds(1)}), Cancelled);

  const Turn overdue(own_name("overdue"), {}, {.longest_turn = Seconds(0)});
  CHECK_FALSE(is_taken(own_name("overdue"), kBrief));
}

TEST_CASE("one who takes turn after turn lets the others in between") {
  constexpr int kMostTurns = 10;
  const std::string name = own_name("greedy");
  std::atomic<int> glances = 0;
  std::atomic<bool> was_served = false;
  std::optional<Turn> turn(std::in_place, name);
  const std::jthread other([&] {
    const Turn own(name, [&](Seconds) { ++glances; }, kEndless);
    was_served = true;
  });
  for (int turns = 0; turns < kMostTurns && !was_served; ++turns) {
    for (const int before = glances; glances < before + 3;) std::this_thread::yield();
    turn.emplace(name);
  }
  CHECK(was_served);
  turn.reset();
}

}  // namespace
}  // namespace kernelcraft
