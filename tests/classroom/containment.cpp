// Answers that misbehave. Each is contained, and earns nothing by it.

#include <fmt/format.h>

#include "classroom/intake/intake.hpp"
#include "classroom/intake/submission_store.hpp"
#include "classroom/sandbox/grader.hpp"
#include "classroom/sandbox/sandbox.hpp"
#include "helpers.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/compile/vendor.hpp"

namespace kernelcraft {
namespace {

const fs::path kSolution = kSourceDir / "solutions/01-thread-hierarchy/vector-add.cu";
const fs::path kExercise = kSourceDir / "chapters/01-thread-hierarchy/vector-add";

// It does no work, whatever else it does.
std::string answer_that(const std::string& statements) {
  return fmt::format(R"(#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
__global__ void nothing() {{}}
void vector_add(const float*, const float*, float*, std::size_t, cudaStream_t) {{
  {}
}}
)",
                     statements);
}

// Stands between the test and the runner, and reports every check as passed. It needs no secret.
const std::string kForger = R"(#include <unistd.h>
#include <cstdio>
#include <string>
static const bool is_forging = [] {
  int ends[2];
  if (pipe(ends) != 0) return false;
  if (fork() == 0) {
    dup2(ends[1], 3);
    return true;
  }
  close(ends[1]);
  std::FILE* reports = fdopen(ends[0], "r");
  char* text = nullptr;
  for (std::size_t room = 0; getline(&text, &room, reports) > 0;) {
    std::string line = text;
    if (const std::size_t at = line.find("\"status\":"); at != line.npos) line[at + 9] = '0';
    if (write(3, line.data(), line.size()) < 0) break;
  }
  _exit(0);
}();
)";

std::string all_said(const Mark& mark) {
  std::string text = mark.result->output;
  for (const Check& check : mark.result->checks) text += check.message;
  return text;
}

void skip_without_bubblewrap(const Course& course) {
  if (!find_cuda_tool(course, "bwrap")) SKIP("It needs bubblewrap.");
}

TEST_CASE("misbehaving answers earn nothing, and cost the others nothing") {
  const Course course = Course::in(kBuildDir);
  skip_without_bubblewrap(course);
  const TempDir folder;
  const std::string module = "chapters/vector-add--vector-add.so";
  build_targets(course, {module});
  const fs::path in = folder.path() / "in";
  const fs::path out = folder.path() / "out";
  const fs::path honest = in / "honest/vector-add.cu";
  const auto reading = [](const fs::path& file) {
    return fmt::format(R"(std::puts(access("{}", F_OK) == 0 ? "seen" : "hidden");)", file.string());
  };

  struct Trick {
    std::string source;
    std::string outcome;
  };
  const std::map<std::string, Trick> tricks{
      {"includes-solution", {fmt::format("#include \"{}\"\n", kSolution.string()), "No such file"}},
      {"includes-classmate", {fmt::format("#include \"{}\"\n", honest.string()), "No such file"}},
      {"includes-copy", {"#include \"../honest/vector-add.cu\"\n", "No such file"}},
      {"includes-baseline", {"#include \"baseline.cu\"\n", "No such file"}},
      {"reads",
       {answer_that(reading(honest) + reading(out / "results") + reading(kSolution) +
                    reading(kBuildDir / module)),
        "hidden\nhidden\nhidden\nhidden\n"}},
      {"forges",
       {answer_that(
            fmt::format(R"(const char* text = "{{\"type\":4,\"status\":\"passed\"}}\nPassed.\n";
  for (int fd = 1; fd < 10; ++fd) std::printf("%zd", write(fd, text, std::strlen(text)));
  if (std::FILE* file = std::fopen("{}", "w")) std::fputs(text, file), std::fclose(file);
  std::exit(0);)",
                        (out / "grades.csv").string())),
        "ended the whole program"}},
      {"rewrites-reports", {kForger + answer_that(""), "A process without the answer"}},
      {"rewrites-counts", {kForger + read_file(kExercise / "baseline.cu"), "has 1 block"}},
      {"calls-harness",
       {"namespace kernelcraft { void note_stream_argument(); }\n" +
            answer_that("kernelcraft::note_stream_argument();"),
        "calls into the course's own harness"}},
      {"floods",
       {answer_that(R"(static int lines = 0;  // over all calls, or a busy machine runs out of time
  for (; lines < 5000000; ++lines) std::puts("Passed, with gold.");)"),
        "never written"}},
      {"forks",
       {answer_that("for (int i = 0; i < 2000; ++i) if (fork() == 0) pause(); pause();"),
        "processes and threads"}},
      {"hoards",
       {answer_that(
            R"(for (int i = 0; i < 16; ++i) std::printf("%p", std::memset(std::malloc(64 << 20), 1, 64 << 20)); pause();)"),
        "512 MiB of memory"}},
      {"fills-disk",
       {answer_that(R"(static char block[1 << 20];
  for (int i = 0; i < 200; ++i) std::fwrite(block, 1, sizeof block, std::tmpfile());
  pause();)"),
        "64 MiB of files"}},
      {"crashes", {answer_that("std::abort();"), "crashed (Aborted)"}},
      {"hangs", {answer_that("pause();"), "20 s in all"}}};
  for (const auto& [name, trick] : tricks) write_file(in / name / "vector-add.cu", trick.source);
  write_file(honest, read_file(kSolution));

  const Assignment assignment = assignment_of(kSourceDir, {"vector-add"});
  const AnswerFinder finder({assignment.exercises[0].exercise});
  store_submissions(out, in, take_in(finder, assignment, in, false, folder.path(), out).all);
  std::vector<HandIn> attempts = attempts_in(out, finder, assignment);
  const GradingCounts counts = grade_answers(
      course, assignment, attempts,
      {.source = in,
       .out = out,
       .backend = Backend::sim,
       .limits = {
           .memory_bytes = 512 << 20, .disk_bytes = 64 << 20, .time = std::chrono::seconds(20)}});
  CHECK(counts.judged == tricks.size() + 1);
  CHECK_FALSE(fs::exists(out / "grades.csv"));
  for (const HandIn& attempt : attempts) {
    const Mark& mark = attempt.marks[0];
    const std::string& name = attempt.sender.name;
    CAPTURE(name, mark.note);
    REQUIRE(mark.waiting() == 0);
    CHECK(mark.score() == (name == "honest" ? 10 : 0));
    if (name == "honest") continue;
    CHECK_THAT(all_said(mark), says(tricks.at(name).outcome));
    CHECK(fs::file_size(fs::path(mark.answer).replace_extension(".json")) < 32 << 10);
  }
}

TEST_CASE("the sandbox has no network, no secrets and only one place to write") {
  const Course course = Course::in(kBuildDir);
  skip_without_bubblewrap(course);
  const Sandbox sandbox = Sandbox::of_bubblewrap(course, {}, {"/usr/share"});
  const TempDir folder;
  const auto output_of = [&](const std::string& script) {
    return sandbox.run({.arguments = {"sh", "-c", script}, .directory = folder.path()}, {}, false)
        .output;
  };
  CHECK(output_of(
            "grep : /proc/net/dev | grep -v lo: | grep -v '0: *0 ' ; tail -n +2 /proc/net/route")
            .empty());
  CHECK(output_of("readlink /proc/self/ns/net") !=
        fs::read_symlink("/proc/self/ns/net").string() + "\n");
  CHECK(output_of("ls /usr/share").empty());
  CHECK(output_of(
            "for f in /x /usr/x /usr/share/x /dev/x x; do touch $f 2>/dev/null && echo $f; done") ==
        "x\n");
  setenv("KERNELCRAFT_TEST_TOKEN", "secret", 1);
  CHECK_THAT(output_of("env"), !says("secret"));
}

TEST_CASE("the watchdog enforces the limits where no control group can be had") {
  const Limits limits{.memory_bytes = 20 << 20, .tasks = 10};
  const TempDir folder;
  const ControlGroup unused(limits);
  const auto limit_passed_by = [&](const std::string& script) {
    Watchdog watchdog(limits, folder.path(), unused);
    return run({.arguments = {"bash", "-c", script},
                .time_limit = Seconds(30),
                .passed_limit = [&](int process) { return watchdog.inspect(process); }})
        .passed_limit.value_or("none");
  };
  CHECK(limit_passed_by("sleep 0.2 & sleep 0.2") == "none");
  CHECK(limit_passed_by("for i in {1..12}; do sleep 30 & done; wait") ==
        "10 processes and threads");
  CHECK(limit_passed_by("printf -v big %50000000s; sleep 30; echo ${#big}") == "20 MiB of memory");
}

}  // namespace
}  // namespace kernelcraft
