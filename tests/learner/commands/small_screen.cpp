// Watch mode in a real terminal of 80 by 24, which is tmux with a server of its own.

#include <unistd.h>

#include <chrono>

#include "base/process.hpp"
#include "learner.hpp"

namespace kernelcraft {
namespace {

struct SmallScreen : Learner {
  SmallScreen() {
    if (!run({.arguments = {"sh", "-c", "command -v tmux"}}).succeeded())
      SKIP("tmux is not installed.");
  }

  Exit tmux(std::vector<std::string> words) const {
    words.insert(words.begin(), {"tmux", "-u", "-f", "/dev/null", "-S", home / "tmux"});
    return run({.arguments = words, .environment = environment, .time_limit = Seconds(60)});
  }

  // The server stays in the foreground, so that it ends with the test.
  void watch(const std::string& id, const std::function<void()>& steps) const {
    const auto follow_steps = [&](int) -> std::optional<std::string> {
      if (!fs::exists(home / "tmux")) return std::nullopt;
      REQUIRE(tmux({"new-session", "-d", "-x80", "-y24", "-c", kSourceDir, program, "watch", id})
                  .succeeded());
      steps();
      tmux({"kill-server"});
      return "done";
    };
    const Exit exit =
        run({.arguments = {"tmux", "-u", "-f", "/dev/null", "-S", home / "tmux", "-D"},
             .environment = environment,
             .passed_limit = follow_steps});
    REQUIRE(exit.passed_limit == "done");
  }

  void press(const std::string& key) const { REQUIRE(tmux({"send-keys", key}).succeeded()); }

  // The screen, once it shows `text` and a whole frame.
  std::string await(const std::string& text) const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(120);
    std::string screen;
    while (std::chrono::steady_clock::now() < deadline) {
      usleep(50'000);
      const Exit seen = tmux({"capture-pane", "-p"});
      const bool is_still = std::exchange(screen, seen.output) == seen.output;
      if (!seen.succeeded() || (is_still && contains(screen, text) && contains(screen, "q quit")))
        break;
    }
    REQUIRE_THAT(screen, says(text) && says("q quit"));
    return screen;
  }
};

TEST_CASE_METHOD(SmallScreen, "a long verdict keeps its head and its first failure in view") {
  std::string source;
  for (int i = 1; i <= 8; ++i)
    source += replace_all("int value_# = missing_#;\n", "#", std::to_string(i));
  write_file(answer, source);
  watch("vector-add", [&] {
    const std::string first = await("Failed.");
    CHECK(first.starts_with("vector-add: "));
    CHECK_THAT(first, says("  lesson  chapters/01-thread-hierarchy/README.md:") &&
                          says("Failed.\n  FAIL  build        not met: compiles\n") &&
                          says("missing_1") && says("-- lines 1 to 17 of") && !says("Repeat"));
    press("Down");
    await("-- lines 2 to 18 of");
    for (int i = 0; i < 4; ++i) press("PageDown");
    const std::string last = await("Repeat this run");
    CHECK(last.starts_with("vector-add: "));
    CHECK_THAT(last, says("Failed.") && says("not run") && !says("missing_1"));

    press("h");
    CHECK_THAT(await("Hint 1 of 3"), says("Failed.") && !says("Hint 2"));
    press("Escape");
    await("missing_1");
    REQUIRE(tmux({"resize-window", "-x70", "-y15"}).succeeded());
    CHECK(await("-- lines 1 to").starts_with("vector-add: "));
  });
}

TEST_CASE_METHOD(SmallScreen, "the list scrolls, and opens the exercise that is picked") {
  write_file(answer, source_with_undefined("mine"));
  write_file(home / "my work/host-program.cu", source_with_undefined("the_second"));
  watch("vector-add", [&] {
    await("Failed.");
    press("l");
    CHECK_THAT(await("> failed  vector-add"), says("exercises passed"));
    for (int i = 0; i < 3; ++i) press("PageDown");
    const std::string scrolled = await("05-compute-capability");
    CHECK_THAT(scrolled, says("exercises passed") && says("\n> todo") && !says("vector-add"));
    for (int i = 0; i < 3; ++i) press("PageUp");
    press("Down");
    await("> todo    host-program");
    press("Enter");
    CHECK(await("the_second").starts_with("host-program: "));
  });
}

}  // namespace
}  // namespace kernelcraft
