// A generated class, graded through the command line.

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <fstream>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "archives.hpp"
#include "base/parallel.hpp"
#include "classroom/assignment.hpp"
#include "classroom/roster/table.hpp"
#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/compile/vendor.hpp"
#include "judge/run/judge.hpp"

namespace kernelcraft {
namespace {

const std::vector<std::string> kIds{"vector-add", "coalescing", "transpose"};

struct Handed {
  Exercise exercise;
  std::string text;
};

// Right, slow, broken and misnamed answers, dealt out so that every mix comes up.
class Class {
 public:
  explicit Class(std::size_t size) {
    const Assignment assignment = assignment_of(kSourceDir, kIds);
    for (std::size_t student = 0; student < size; ++student) {
      const std::string name = fmt::format("student-{:03}", student);
      std::vector<Member> files;
      std::size_t mix = student * 38;  // 5^3 students in a row all get different ones
      for (const auto& [exercise, points, hints] : assignment.exercises) {
        const auto [file, earned] = deal(exercise, points, mix % 5);
        mix /= 5;
        files.push_back({file.name, fmt::format("// {}\n{}", name, file.content)});
        answers.push_back({exercise, files.back().content});
        expected[name] += earned;
      }
      if (student % 3 == 0) {
        for (const Member& file : files) write_file(in() / name / file.name, file.content);
      } else {
        write_file(in() / (name + (student % 3 == 1 ? ".zip" : ".tar.gz")),
                   archive_of(files, student % 3 == 2));
      }
    }
  }

  fs::path in() const { return folder_.path() / "class"; }
  fs::path out(const std::string& name) const { return folder_.path() / name; }

  Command grading(const std::string& name, const std::vector<std::string>& more = {}) const {
    Command command{.arguments = {kBuildDir / "kernelcraft-teach", "grade", in(), "--exercises",
                                  join(kIds, ","), "--out", out(name), "--backend", "sim"}};
    command.arguments.insert(command.arguments.end(), more.begin(), more.end());
    return command;
  }

  // With a shell script in the sandbox's place.
  Command grading_with_bubblewrap_of(const std::string& script) const {
    write_file(out("bin/bwrap"), "#!/bin/sh\n" + script);
    fs::permissions(out("bin/bwrap"), fs::perms::owner_all);
    Command command = grading("out");
    command.environment["PATH"] = fmt::format("{}:{}", out("bin").string(), std::getenv("PATH"));
    return command;
  }

  std::map<std::string, double> scores(const std::string& name) const {
    const std::string table = normalize_text(read_file(out(name) / "grades.csv"));
    REQUIRE(table.starts_with("student,score,"));
    std::map<std::string, double> found;
    for (const std::string_view row :
         split_lines(std::string_view(table).substr(table.find('\n') + 1))) {
      const std::string score(row.substr(row.find(',') + 1));
      found[std::string(row.substr(0, row.find(',')))] =
          score.starts_with(',') ? -1 : std::stod(score);
    }
    return found;
  }

  std::size_t stored(const std::string& name) const {
    std::size_t count = 0;
    std::error_code none_yet;
    for (const auto& answer : fs::directory_iterator(out(name) / "answers", none_yet)) {
      for (const std::string& id : kIds)
        count += fs::exists(answer.path() / (id + ".json")) ? 1 : 0;
    }
    return count;
  }

  std::map<std::string, double> expected;
  std::vector<Handed> answers;

 private:
  static std::pair<Member, double> deal(const Exercise& exercise, const Points& points,
                                        std::size_t kind) {
    const std::string file = exercise.id + ".cu";
    const std::string right = read_file(solutions_of(kSourceDir, exercise).front());
    switch (kind) {
      case 0:
        return {{file, right}, points.total()};
      case 1:
        return {{file, read_file(exercise.baseline())}, 0};
      case 2:
        return {{file, replace_all(right, "__global__", "__host__")}, 0};
      case 3:
        return {{file, right + "oops"}, 0};
      default:
        return {{"My Work/" + replace_all(exercise.id, "-", "_") + " (2).CU.txt",
                 replace_all(right, "\n", "\r\n")},
                points.total()};
    }
  }

  TempDir folder_;
};

void prepare_to_grade() {
  const Course course = Course::in(kBuildDir);
  if (!find_cuda_tool(course, "bwrap")) SKIP("It needs bubblewrap.");
  build_targets(course, {"kernelcraft-teach"});
}

std::string output_of(const Command& command, int status = 0) {
  const Exit exit = run(command);
  INFO(exit.output);
  REQUIRE(exit.code == status);
  return exit.output;
}

// Leaves the folder as a power cut would.
void kill_halfway(const Class& students, const std::string& name) {
  Command command = students.grading(name);
  auto next_look = std::chrono::steady_clock::now();
  command.passed_limit = [&](int) -> std::optional<std::string> {
    if (std::chrono::steady_clock::now() < next_look) return std::nullopt;
    next_look += std::chrono::milliseconds(200);
    if (2 * students.stored(name) < students.answers.size()) return std::nullopt;
    return "half";
  };
  REQUIRE(run(command).signal == SIGKILL);
  REQUIRE(students.stored(name) < students.answers.size());
}

TEST_CASE("a class is graded, resumed, and regraded only where it changed") {
  prepare_to_grade();
  Class students(3);
  kill_halfway(students, "out");
  const std::size_t before = students.stored("out");

  // What is not judged has no score, and is never a zero.
  output_of(students.grading("out", {"--merge"}), 2);
  CHECK(std::ranges::count(students.scores("out") | std::views::values, -1) > 0);

  output_of(students.grading("out", {"--share", "1/2"}));
  output_of(students.grading("out", {"--share", "2/2"}));
  CHECK(students.stored("out") > before);
  CHECK_THAT(output_of(students.grading("out")), says("0 answers judged, and 9 kept"));
  CHECK(students.scores("out") == students.expected);

  write_file(students.in() / "student-000/transpose.cu", "oops");
  students.expected["student-000"] -= find_exercise(kSourceDir, "transpose").points;
  CHECK_THAT(output_of(students.grading("out")), says("1 answer judged, and 9 kept"));
  CHECK(students.scores("out") == students.expected);
}

TEST_CASE("a full disk is no student's zero", "[.slow]") {
  prepare_to_grade();
  const Class students(1);
  const Command command = students.grading_with_bubblewrap_of(
      fmt::format("grep -qs student-000 transpose.cu && "
                  "echo 'No space left on device' && exit 1\nexec {} \"$@\"\n",
                  *find_cuda_tool(Course::in(kBuildDir), "bwrap")));
  CHECK_THAT(output_of(command, 2), says("is full"));
  CHECK(students.scores("out").at("student-000") == -1);

  CHECK_THAT(output_of(students.grading("out")), says("1 answer judged, and 2 kept"));
  CHECK(students.scores("out") == students.expected);
}

TEST_CASE("without a sandbox, grading is refused") {
  prepare_to_grade();
  const Class students(1);
  const Command command = students.grading_with_bubblewrap_of(
      "echo 'bwrap: setting up uid map: Permission denied' && exit 1");
  CHECK_THAT(output_of(command, 2),
             says("Permission denied") && says("apparmor_parser") && says("--platform-isolates"));
  CHECK(students.stored("out") == 0);
}

TEST_CASE("a Slurm job array grades a class, and merges the results", "[.slow][slurm]") {
  prepare_to_grade();
  const Class students(5);
  Command command = students.grading("out with % and spaces", {"--slurm", "3", "--", "--time=20"});
  command.arguments.insert(command.arguments.begin(), kSourceDir / "tests/classroom/with-slurm");
  command.environment["KERNELCRAFT_BUILD_DIR"] = kBuildDir;
  command.time_limit = Seconds(1200);
  const Exit exit = run(command);
  if (exit.code == 77) SKIP("It needs Slurm's daemons, and root.");
  INFO(exit.output);
  REQUIRE(exit.succeeded());
  CHECK(students.scores("out with % and spaces") == students.expected);
}

TEST_CASE("in every exercise the solution earns all points, and what is supplied none", "[.slow]") {
  prepare_to_grade();
  const TempDir folder;
  const fs::path in = folder.path() / "in";
  std::vector<std::string> ids;
  for (const Exercise& exercise : all_exercises(kSourceDir)) {
    ids.push_back(exercise.id);
    const std::string file = exercise.id + ".cu";
    write_file(in / "solution" / file, read_file(solutions_of(kSourceDir, exercise).front()));
    write_file(in / "starter" / file, read_file(exercise.starter()));
    write_file(in / "baseline" / file, read_file(exercise.baseline()));
  }
  const fs::path out = folder.path() / "out";
  CHECK_THAT(output_of({.arguments = {kBuildDir / "kernelcraft-teach", "grade", in, "--exercises",
                                      join(ids, ","), "--out", out, "--backend", "sim"}}),
             !says("No referee"));
  const std::vector<returns::Row> rows = returns::parse_table(read_file(out / "grades.csv"), "");
  for (std::size_t i = 0; i < ids.size(); ++i) {
    CAPTURE(ids[i]);
    const auto score_in = [&](std::size_t row) { return std::stod(rows.at(row).cells.at(8 + i)); };
    // Without their engines, the points of these two wait.
    const bool waits = ids[i] == "nvdec-decode" || ids[i] == "nvenc-encode";
    CHECK(score_in(2) == (waits ? 0 : find_exercise(kSourceDir, ids[i]).points));
    CHECK(score_in(1) + score_in(3) == 0);
  }
}

struct Cost {
  double seconds = 0;
  long peak_kib = 0;  // of the grader itself: each answer has its own limit
};

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return Seconds(std::chrono::steady_clock::now() - start).count();
}

Cost cost_of(Command command) {
  Cost cost;
  command.passed_limit = [&](int process) {
    std::ifstream status(fmt::format("/proc/{}/status", process));
    for (std::string word; status >> word;) {
      if (word == "VmHWM:") status >> cost.peak_kib;
    }
    return std::nullopt;
  };
  cost.seconds = seconds_of([&] { output_of(command); });
  return cost;
}

TEST_CASE("a class of 200 gets its grades, at little more than the bare cost", "[.slow]") {
  prepare_to_grade();
  const Class few(20);
  const Cost small = cost_of(few.grading("out"));
  const Class students(200);
  const Cost large = cost_of(students.grading("whole"));
  CHECK(students.scores("whole") == students.expected);
  fmt::print("Graded in {:.0f} s. Peak memory: {} KiB for 20, {} KiB for 200.\n", large.seconds,
             small.peak_kib, large.peak_kib);
  CHECK(large.peak_kib < small.peak_kib + (16 << 10));

  // nvcc and the test on each file, with no sandbox, no intake and no reports.
  const Course course = Course::in(kBuildDir);
  const double bare = seconds_of([&] {
    parallel_for(students.answers.size(), [&](std::size_t i) {
      const auto& [exercise, text] = students.answers[i];
      const TempDir folder;
      write_file(folder.path() / "answer.cu", text);
      judge(course, exercise, compile_answer(course, exercise, folder.path() / "answer.cu"),
            {.backend = Backend::sim, .is_refereed = true, .is_built = true});
    });
  });
  fmt::print("Compiled and run directly in {:.0f} s.\n", bare);
  CHECK(large.seconds <= 1.5 * bare);

  kill_halfway(students, "resumed");
  output_of(students.grading("resumed"));
  CHECK(read_file(students.out("resumed") / "grades.csv") ==
        read_file(students.out("whole") / "grades.csv"));
}

}  // namespace
}  // namespace kernelcraft
