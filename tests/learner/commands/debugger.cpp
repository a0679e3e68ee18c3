// The debugger, through --batch and on a terminal, and the lesson that teaches it.

#include <algorithm>

#include <nlohmann/json.hpp>

#include "base/process.hpp"
#include "terminal.hpp"

namespace kernelcraft {
namespace {

const fs::path kDebugged = kSourceDir / "tests/learner/commands/debugged";
const std::string kPrompt = "(debug) ";
using Lines = std::vector<std::string>;

// In a pattern, … stands for any text.
bool fits(std::string_view pattern, std::string_view line) {
  constexpr std::string_view kGap = "…";
  const std::size_t gap = pattern.find(kGap);
  if (gap == std::string_view::npos) return pattern == line;
  if (!line.starts_with(pattern.substr(0, gap))) return false;
  for (std::size_t rest = gap; rest <= line.size(); ++rest) {
    if (fits(pattern.substr(gap + kGap.size()), line.substr(rest))) return true;
  }
  return false;
}

// The first pattern that the lines do not show in its turn, or nothing.
std::string first_miss(const Lines& patterns, const Lines& lines) {
  auto next = lines.begin();
  for (const std::string& pattern : patterns) {
    const bool is_barred = pattern.starts_with("not: ");
    const auto found = std::find_if(
        is_barred ? lines.begin() : next, lines.end(),
        [&](const auto& line) { return fits(pattern.substr(is_barred ? 5 : 0), line); });
    if ((found != lines.end()) == is_barred) return pattern;
    if (!is_barred) next = found + 1;
  }
  return "";
}

Lines lines_in(std::string_view text) {
  const std::vector<std::string_view> lines = split_lines(text);
  return {lines.begin(), lines.end()};
}

// The commands of a transcript, each with the lines of its answer.
std::vector<std::pair<std::string, Lines>> exchanges_in(const std::string& transcript) {
  std::vector<std::pair<std::string, Lines>> exchanges;
  for (const std::string& line : lines_in(transcript)) {
    if (line.starts_with(kPrompt)) {
      exchanges.emplace_back(line.substr(kPrompt.size()), Lines());
    } else if (!exchanges.empty() && !line.empty() && !line.starts_with("# ")) {
      exchanges.back().second.push_back(line);
    }
  }
  return exchanges;
}

struct Debugging : Learner {
  // With standard output and standard error in the order that they were written.
  Exit merged(const std::vector<std::string>& words) const {
    Command command{.arguments = {program},
                    .directory = home,
                    .environment = environment,
                    .time_limit = Seconds(600)};
    command.arguments.insert(command.arguments.end(), words.begin(), words.end());
    return run(command);
  }

  // Gives the transcript's commands to --batch, and checks their answers.
  Exit replay(std::vector<std::string> words, const std::string& transcript) const {
    const auto expected = exchanges_in(transcript);
    std::string script;
    for (const auto& [command, answer] : expected) script += command + "\n";
    words.insert(words.end(), {"--batch", script});
    const Exit exit = merged(words);
    const auto seen = exchanges_in(exit.output);
    if (seen.size() != expected.size()) UNSCOPED_INFO(exit.output);
    REQUIRE((!expected.empty() && seen.size() == expected.size()));
    for (std::size_t i = 0; i < seen.size(); ++i) {
      INFO(kPrompt << seen[i].first << "\n" << join(seen[i].second, "\n"));
      const std::string missed = first_miss(expected[i].second, seen[i].second);
      CAPTURE(missed);
      CHECK(missed.empty());
    }
    return exit;
  }
};

TEST_CASE("a transcript is checked line by line") {
  const Lines seen{"a = 1", "b = 22"};
  CHECK(first_miss({"a = …", "…= 2…", "not: c…"}, seen).empty());
  CHECK(first_miss({"b = 22", "a = 1"}, seen) == "a = 1");
  CHECK(first_miss({"b = 2"}, seen) == "b = 2");
  CHECK(first_miss({"not: a…"}, seen) == "not: a…");
}

TEST_CASE_METHOD(Debugging, "the debugger answers each command of a long session") {
  const Exit exit =
      replay({"debug", kDebugged / "kernels.cu"}, read_file(kDebugged / "session.txt"));
  CHECK(exit.code == 1);  // Some were refused.
  CHECK_THAT(exit.output, says("thread 3 says k\n"));
}

TEST_CASE_METHOD(Debugging, "the steps of the lesson find and fix its bugs") {
  const fs::path chapter = kSourceDir / "chapters/01-thread-hierarchy";
  std::string lesson = read_file(chapter / "README.md");
  lesson = lesson.substr(lesson.find("## Finding a bug"));
  const auto next_block = [&](const std::string& language) {
    const std::string fence = "```" + language + "\n";
    REQUIRE(contains(lesson, fence));
    lesson.erase(0, lesson.find(fence) + fence.size());
    return lesson.substr(0, lesson.find("\n```"));
  };
  Lines source = lines_in(read_file(chapter / "brightest.cu"));
  const auto run_shows_next_block = [&](const Lines& lines) {
    write_file(home / "brightest.cu", join(lines, "\n"));
    const std::string output = merged({"run", "brightest.cu", "--backend", "sim"}).output;
    const std::string missed = first_miss(lines_in(next_block("text")), lines_in(output));
    CAPTURE(output, missed);
    CHECK(missed.empty());
  };
  const auto at_end_of_kernel = [&](const std::string& line) {
    Lines longer = source;
    longer.insert(std::ranges::find(longer, "}"), line);
    return longer;
  };

  run_shows_next_block(source);
  source.at(15 - 1) = next_block("cpp");
  run_shows_next_block(source);
  run_shows_next_block(at_end_of_kernel(next_block("cpp")));
  run_shows_next_block(at_end_of_kernel(next_block("cpp")));

  write_file(home / "brightest.cu", join(source, "\n"));
  std::string transcript;
  while (!contains(transcript, kPrompt + "quit")) transcript += next_block("text") + "\n";
  CHECK(replay({"debug", "brightest.cu"}, transcript).code == 0);
  source.at(18 - 1) = next_block("cpp");
  run_shows_next_block(source);
}

TEST_CASE_METHOD(Debugging, "an answer is debugged on the case that fails, as often as one likes") {
  write_file(answer, read_file(kSourceDir / "tests/wrong/vector-add/no-bounds-guard.cu"));
  const Exit exit = replay({"debug", "vector-add", "--seed", "5"}, R"end(
(debug) run
[The test calls your answer with n = 1000]
vector-add.cu:7: out-of-bounds: …
(debug) print a
$1 = (float *) 0x… <element 0 of 1000 in a>
(debug) print i >= n
$2 = true
(debug) continue
[The check "has no races or bad accesses (simulated)" fails]
(debug) break add_kernel block 3 thread 233
(debug) run
[add_kernel, block (3,0,0), thread (233,0,0), warp 7, lane 9]
)end");
  CHECK_THAT(
      exit.output,
      says("Debugging --case 'adds short vectors of awkward lengths' --size 'n = 1000' --seed 5"));
  CHECK(exit.code == 0);
  CHECK_FALSE(fs::exists(answer.parent_path() / "progress.json"));
}

TEST_CASE_METHOD(Debugging, "on a terminal, lines can be edited, and Ctrl-C interrupts a kernel") {
  Terminal terminal(*this,
                    {"debug", shell_quote((kDebugged / "kernels.cu").string()), "--", "endless"});
  // Keys that come before the editor has the terminal would go to the terminal's own editing.
  const auto type = [&](const std::string& keys) {
    terminal.await(kPrompt);
    terminal.await_modes(false);
    terminal.press(keys);
  };
  type("rint 6 * 7\x01p\r");  // Ctrl-A goes to the start of the line.
  terminal.await("$1 = 42");
  type(
      "\x1b[A\x7f"
      "8\r");  // Up, and backspace.
  terminal.await("$2 = 48");
  type("never finished\x03");
  type("run\r");
  CHECK_THAT(terminal.await("The host begins."), !says("no command"));
  terminal.press("\x03");
  terminal.await("Interrupted.");
  terminal.await("[endless, block (0,0,0), thread (0,0,0)");
  type("watch *counter if round > 500\r");
  type("continue\r");
  terminal.await("New value = ");
  type("\r");  // Repeats it.
  terminal.await("New value = ");
  type("\x04");
  CHECK(terminal.await_exit() == 0);
  CHECK(terminal.is_in_line_mode());
}

TEST_CASE_METHOD(Debugging, "debug refuses what does not fit together") {
  for (const auto& [words, message] : std::map<Lines, std::string>{
           {{"debug", "absent.cu"}, "absent.cu does not exist"},
           {{"debug", "vector-ad"}, "vector-add"},
           {{"debug", "vector-add", "mine.cu"}, "follows --file"},
           {{"debug", "vector-add", "--", "7"}, "are for a program"},
           {{"debug", "mine.cu", "--solution"}, "are for an exercise"},
           {{"debug", "mine.cu", "--batch", std::string(100'001, ';')}, "at most 100,000 bytes"}}) {
    const Reply reply = type(words);
    CHECK(reply.status == 2);
    CHECK_THAT(reply.err, says(message));
  }
}

TEST_CASE_METHOD(Debugging, "on a GPU, debug starts cuda-gdb") {
  const Lines words{"debug", "mine.cu", "--backend",
                    "gpu",   "--batch", "break kernel; p ';'\n# a; remark\nrun",
                    "--",    "a b"};
  write_file(home / "mine.cu", "__global__ void kernel() {}\nint main() {}\n");
  const Reply without_gpu = type(words);
  CHECK(without_gpu.status == 77);
  CHECK_THAT(without_gpu.err, says("cuda-gdb needs a GPU"));

  // A toolkit of its own, so that a real cuda-gdb is not found.
  use_private_copy();
  const fs::path description = program.parent_path() / "course.json";
  nlohmann::json course = nlohmann::json::parse(read_file(description));
  course["cuda_bin_dir"] = home / "toolkit";
  course["ninja"] = "/bin/true";
  write_file(description, course.dump());
  const auto install = [](const fs::path& file, const std::string& script) {
    write_file(file, "#!/bin/sh\n" + script + "\n");
    fs::permissions(file, fs::perms::owner_all);
  };
  install(program.parent_path() / "gpu-probe", "exit 0");
  environment["PATH"] = home / "toolkit";
  const Exit without_tool = merged(words);
  CHECK(without_tool.code == 2);
  CHECK_THAT(without_tool.output, says("cuda-gdb is not installed"));

  environment.erase("PATH");
  install(
      home / "toolkit/cuda-gdb",
      R"(printf '[%s]' "$@"; until [ "$1" = --args ]; do shift; done; grep -c debug_info "$2"; exit 5)");
  const Reply reply = type(words);
  CHECK(reply.status == 5);
  CHECK_THAT(reply.out, says("[-batch][-ex][break kernel][-ex][p ';'][-ex][run][--args][") &&
                            says("/output][a b]") && !says("[a b]0"));
}

}  // namespace
}  // namespace kernelcraft
