// The text of watch mode. commands/small_screen.cpp sees it on a terminal.

#include <algorithm>
#include <random>

#include "base/process.hpp"
#include "helpers.hpp"
#include "learner/watch/screen.hpp"
#include "learner/watch/views.hpp"

namespace kernelcraft {
namespace {

using Rows = std::vector<std::string>;

TEST_CASE("text wraps between words, under its last column") {
  CHECK(wrapped("  FAIL  one two three four five six", 30) ==
        Rows{"  FAIL  one two three four", "        five six"});
  CHECK(wrapped("größe größe\n\nabcdefghijklm", 11) ==
        Rows{"größe größe", "", "abcdefghijk", "lm"});
  CHECK(wrapped(Style(true).bold("one two"), 4) == Rows{"\x1b[1mone\x1b[0m", "\x1b[1mtwo\x1b[0m"});
}

TEST_CASE("a frame fits any screen, and wrapping loses no letter") {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 300; ++round) {
    std::string text;
    for (int i = 0; i < 200; ++i) text += "ab  m   \n"[random() % (round % 2 == 0 ? 9 : 8)];
    const ScreenSize size{1 + round % 50, 1 + round % 23};
    const auto letters = [](const std::string& all) {
      return replace_all(replace_all(all, " ", ""), "\n", "");
    };
    CAPTURE(text, size.columns, size.rows);
    REQUIRE(letters(join(wrapped(text, size.columns), "")) == letters(text));
    const Rows rows = Frame{"head\n", text, "foot", round - 100}.rows(size);
    REQUIRE(std::ssize(rows) <= size.rows);
    REQUIRE(std::ranges::max(rows, {}, &std::string::size).size() <= std::size_t(size.columns));
  }
}

TEST_CASE("in watch mode failures come first, and skipped checks take one line") {
  Result result{.exercise = "sum", .source = "sum.cu"};
  result.checks = {{Kind::build, "compiles", Status::passed},
                   {Kind::correctness, "sums long arrays", Status::failed, "It is off by one."},
                   {Kind::safety, "has no races", Status::skipped, kEarlierFailure},
                   {Kind::speed, "beats the starter", Status::skipped, "Needs a GPU."}};
  CHECK(verdict_details(result, Style(false), 80)
            .starts_with("  FAIL  correctness  not met: sums long arrays\n"
                         "        It is off by one.\n\n"
                         "  skip  2 checks were not run\n"
                         "  pass  build        compiles\n"));
}

TEST_CASE("a finding names its file by a path that an editor can follow") {
  const TempDir folder;
  Result result{.exercise = "sum", .source = folder.path() / "sum.cu"};
  write_file(result.source, "");
  result.checks = {{Kind::safety, "is safe", Status::failed, "With n = 1:\nsum.cu:7: a race"}};
  CHECK_THAT(verdict_details(result, Style(false), 80),
             says(" With n = 1:\n        " + result.source.string() + ":7: a race\n"));
}

TEST_CASE("a command that is broken over lines still runs") {
  Result result{.exercise = "sum", .source = "sum.cu"};
  result.checks = {{Kind::build, "compiles", Status::failed}};
  result.repeat_command = "printf %s, --case " + shell_quote("it's --not an option") + " --seed 7";
  const std::string text = verdict_details(result, Style(false), 30);
  const std::string command = text.substr(text.find("printf"));
  CHECK(split_lines(command).size() == 3);
  CHECK(run({.arguments = {"sh", "-c", command}}).output ==
        "--case,it's --not an option,--seed,7,");
}

}  // namespace
}  // namespace kernelcraft
