// From an assignment and a verdict to points, and verdicts on disk.

#include "classroom/scoring/scoring.hpp"

#include <cmath>

#include <fmt/format.h>

#include "classroom/sandbox/result_store.hpp"
#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/run/estimate.hpp"
#include "judge/run/referee.hpp"

namespace kernelcraft {
namespace {

Assignment assignment_from(const std::string& text) {
  const TempDir folder;
  write_file(folder.path() / "hw.toml", "schema = 1\ntitle = \"HW\"\n" + text);
  return read_assignment(kSourceDir, folder.path() / "hw.toml");
}

const Check kRight{Kind::correctness, "right", Status::passed};
const Check kLarge{Kind::correctness, "large", Status::passed};
const Check kSafe{Kind::safety, "safe", Status::passed};

Check failing(Check check) {
  check.status = Status::failed;
  return check;
}

// By how many times its limit a count is.
Check counting(double excess) {
  return {.kind = Kind::efficiency,
          .name = "lean",
          .status = excess <= 1 ? Status::passed : Status::failed,
          .excess = excess};
}

const Check kLean = counting(0.5);
const Check kWasteful = counting(8);

Check timed(double speedup) {
  Speed speed;
  speed.baseline.ms = speedup;
  speed.answer.ms = 1;
  speed.required = 2;
  speed.gold = 5;
  return {Kind::speed, "fast", speed.passes() ? Status::passed : Status::failed, "", speed};
}

using Checks = std::vector<Check>;

const std::vector<Checks> kSlowStarter{{kRight, kLarge, kSafe, kWasteful}};
const std::vector<Checks> kWrongStarter{{failing(kRight), failing(kLarge), kSafe}};
const std::vector<Checks> kWrongStarterAndBaseline{kWrongStarter[0], kSlowStarter[0]};

// "earned + pending"
std::string points_for(const Checks& checks, const std::vector<Checks>& supplied = kSlowStarter,
                       WithoutGpu policy = WithoutGpu::efficiency,
                       const std::string& id = "transpose", Points points = {6, 3, 1}) {
  Mark mark{.exercise = id, .state = Mark::State::graded, .result = Result{id, {}}};
  mark.result->checks = checks;
  std::vector<Result> verdicts;
  verdicts.reserve(supplied.size());
  for (const Checks& each : supplied)
    verdicts.push_back({.exercise = id, .source = {}, .checks = each});
  award_points(mark, {find_exercise(kSourceDir, id), points}, verdicts, policy);
  CHECK((mark.pending.total() == 0 || !mark.note.empty()));
  return fmt::format("{:.3g} + {:.3g}", mark.earned.total(), mark.pending.total());
}

TEST_CASE("a measured time decides the points for speed and gold") {
  CHECK(points_for({kRight, timed(3)}) == "9 + 0");
  CHECK(points_for({kRight, timed(6)}) == "10 + 0");
  CHECK(points_for({kRight, kWasteful, timed(6)}) == "6 + 0");
  // Half of the way, by ratios, from 1.15 to the gate.
  const Check halfway = timed(std::sqrt(1.15 * 2));
  CHECK(points_for({kRight, halfway}) == "4.5 + 0");
  CHECK(points_for({kRight, halfway}, kWrongStarterAndBaseline) == "7.5 + 0");
}

TEST_CASE(
    "an estimate decides the points for speed only if it is clear, and never those for gold") {
  const auto estimated = [](double speedup) {
    Check check{Kind::speed, "fast"};
    conclude_by_estimate(check, "GPU",
                         {{.ms = speedup, .ms_without_allocations = speedup}, {4, 10, ""}},
                         {.ms = 1, .ms_without_allocations = 1});
    return check;
  };
  for (const WithoutGpu policy : {WithoutGpu::efficiency, WithoutGpu::pending}) {
    CHECK(points_for({kRight, kLean, estimated(50)}, kSlowStarter, policy) == "9 + 1");
    CHECK(points_for({kRight, kLean, estimated(0.01)}, kSlowStarter, policy) == "0 + 0");
    CHECK(points_for({kRight, kLean, estimated(std::sqrt(1.15 * 4))}, kSlowStarter, policy) ==
          "4.5 + 0");
    for (const double close : {3.0, 5.0}) {
      CHECK(points_for({kRight, kLean, estimated(close)}, kSlowStarter, policy) ==
            points_for({kRight, kLean}, kSlowStarter, policy));
    }
  }
  CHECK(points_for({kRight, kWasteful, estimated(50)}) == "0 + 0");
  Check advice = kWasteful;
  turn_to_advice(advice);
  CHECK(points_for({kRight, advice, estimated(50)}) == "9 + 1");
}

TEST_CASE("what does no better than the supplied code earns nothing, whatever the keys say") {
  for (const auto& supplied : {kSlowStarter, kWrongStarterAndBaseline}) {
    for (const Checks& same : supplied) CHECK(points_for(same, supplied) == "0 + 0");
    CHECK(points_for({kRight, timed(1.1)}, supplied) == "0 + 0");
    CHECK(points_for({kRight, counting(7.5)}, supplied) == "0 + 0");
    CHECK(points_for({kRight, failing(kLarge), kSafe, kWasteful}, supplied) == "0 + 0");
    CHECK(points_for({kRight, kWasteful}, supplied, WithoutGpu::efficiency, "transpose", {10}) ==
          "0 + 0");
  }
  // Where no check tells them apart, only a GPU can.
  CHECK(points_for({kRight, kLean}, {{kRight, kLean}}) == "0 + 10");
}

TEST_CASE("a near miss earns the share of the checks that it passes") {
  CHECK(points_for({kRight, kLarge, failing(kSafe), kLean}) == "4 + 0");
  CHECK(points_for({kRight, failing(kLarge), kSafe, kLean}, kWrongStarterAndBaseline) == "3 + 0");
  CHECK(points_for({kRight, failing(kLarge), kSafe}, kWrongStarter, WithoutGpu::efficiency,
                   "grid-stride", {10}) == "5 + 0");
  CHECK(points_for({failing(kRight), failing(kLarge), kSafe, kLean}) == "0 + 0");
  CHECK(points_for({{Kind::build, "rules", Status::failed}, kRight, kLean}) == "0 + 0");
}

TEST_CASE("without a GPU, speed follows the counts or waits, and gold waits") {
  CHECK(points_for({kRight, kLean}) == "9 + 1");
  CHECK(points_for({kRight, counting(8 / std::sqrt(1.15 * 8))}) == "4.5 + 1");
  CHECK(points_for({kRight, kLean}, kSlowStarter, WithoutGpu::pending) == "6 + 4");
  CHECK(points_for({kRight, kWasteful}, kSlowStarter, WithoutGpu::pending) == "0 + 10");
  // No GPU would decide this either.
  CHECK(points_for({kRight, kLean}, kSlowStarter, WithoutGpu::pending, "pinned-overlap", {6, 4}) ==
        "10 + 0");
}

TEST_CASE("what the simulator could not execute is neither given nor lost") {
  const auto unknown = [](Kind kind) {
    return Check{.kind = kind, .name = "x", .needs_review = true};
  };
  CHECK(points_for({kRight, unknown(Kind::correctness)}) == "0 + 10");
  // Only the first of these would earn something if it turned out to be right.
  CHECK(points_for({kRight, unknown(Kind::correctness), counting(2)}) == "0 + 10");
  CHECK(points_for({kRight, unknown(Kind::correctness), kWasteful}) == "0 + 0");
  Check forged = kWasteful;
  forged.status = Status::passed;
  CHECK(points_for({kRight, unknown(Kind::correctness), forged}) == "0 + 0");
  CHECK(points_for({kRight, unknown(Kind::efficiency)}) == "0 + 10");
  CHECK(points_for({kRight, unknown(Kind::efficiency)}, kWrongStarter) == "6 + 4");
}

TEST_CASE("a reported time must fit the runner's own clock") {
  Speed speed = *timed(3).speed;
  speed.answer.samples = 9;
  const auto calls = [](std::size_t count, double ms) {
    return std::vector(count, Seconds(ms / 1000));
  };
  CHECK_FALSE(doubt_about(speed, calls(10, 1.3)));
  CHECK_THAT(doubt_about(speed, calls(10, 3)).value_or(""), says("own clock saw 3 ms"));
  CHECK_THAT(doubt_about(speed, calls(2, 1)).value_or(""), says("only 2 timed calls"));
}

TEST_CASE("a correctness case that has not run holds the points back, unless another failed") {
  const Check open{Kind::correctness, "decodes", Status::skipped, "There is no decoder."};
  CHECK(points_for({kRight, open, timed(6)}) == "0 + 10");
  CHECK(points_for({kRight, open, {Kind::safety, "race", Status::failed}}) == "0 + 0");
  CHECK(points_for(
            {kRight, {Kind::correctness, "sum", Status::skipped, kNothingToSumUp}, timed(6)}) ==
        "10 + 0");

  Mark mark{.exercise = "reduce", .state = Mark::State::graded, .result = Result{"reduce", {}}};
  mark.result->checks = {kRight, open};
  award_points(mark, {find_exercise(kSourceDir, "reduce"), {10}}, {}, WithoutGpu::efficiency);
  CHECK_THAT(mark.for_review.at(0), says("\"decodes\" did not run. There is no decoder."));
}

TEST_CASE("an assignment divides points, and its mistakes are named") {
  const Assignment assignment = assignment_from(
      "without_gpu = \"pending\"\n[[exercise]]\nid = \"transpose\"\ncorrectness = 5\ngold = 0.5\n"
      "[[exercise]]\nid = \"reduce\"\npoints = 10\n[[exercise]]\nid = \"grid-stride\"\n");
  CHECK(assignment.possible() == 25.5);
  CHECK(assignment.exercises.at(1).points.speed == 4);
  CHECK(assignment.exercises.at(2).points.speed == 0);
  CHECK(assignment.without_gpu == WithoutGpu::pending);

  const auto error = [](const std::string& text) {
    return error_of([&] { assignment_from(text); });
  };
  CHECK_THAT(error("[[exercise]]\nid = \"reduce\""), says("without_gpu"));
  CHECK_THAT(error("due = 2027-02-01T23:59:00\n[[exercise]]\nid = \"grid-stride\""),
             says("with its zone"));
  CHECK_THAT(error("[[exercise]]\nid = \"reduse\""), says("Did you mean \"reduce\""));
  CHECK_THAT(error("[[exercise]]\nid = \"reduce\"\nspead = 1"), says("hw.toml:5"));
  CHECK_THAT(error("[[exercise]]\nid = \"grid-stride\"\nspeed = 1"), says("not timed"));
  CHECK_THAT(error("[[exercise]]\nid = \"pinned-overlap\"\ngold = 1"), says("no speed gate"));
  CHECK_THAT(error("[[exercise]]\nid = \"scan\"\n[[exercise]]\nid = \"scan\""),
             says("listed already"));
}

TEST_CASE("a stored result of schema 1 opens whole, and only on its own grounds") {
  const TempDir folder;
  const fs::path answer = folder.path() / "transpose.cu";
  const fs::path stored = folder.path() / "transpose.json";
  const std::string sample = read_file(kSourceDir / "tests/classroom/samples/result-1.json");
  write_file(stored, sample);

  const std::optional<Result> result = load_result(answer, {"a1", "t1"});
  REQUIRE(result);
  CHECK(result->seed == 4000000001);
  CHECK(result->earns_gold());
  store_result(answer, {"a1", "t1"}, *result);
  CHECK(read_file(stored) == sample);

  CHECK_FALSE(load_result(answer, {"a2", "t1"}));
  CHECK_FALSE(load_result(answer, {"a1", "t2"}));
  write_file(stored, sample.substr(0, 100));
  CHECK_FALSE(load_result(answer, {"a1", "t1"}));
  write_file(stored, R"({"schema": 2})");
  CHECK_THAT(error_of([&] { load_result(answer, {"a1", "t1"}); }), says("later Kernelcraft"));
}

TEST_CASE("a failure is judged again under other limits, and a pass is not") {
  const TempDir folder;
  const fs::path answer = folder.path() / "transpose.cu";
  for (const Check& check : {kRight, failing(kRight)}) {
    store_result(answer, {"a", "t", "300 MiB"},
                 {.exercise = "transpose", .source = answer, .checks = {check}});
    CHECK(load_result(answer, {"a", "t", "300 MiB"}));
    CHECK(load_result(answer, {"a", "t", "4096 MiB"}).has_value() ==
          (check.status == Status::passed));
  }
}

TEST_CASE("a changed test outdates the verdicts, and a changed page does not") {
  const Course course = Course::in(kBuildDir);
  const TempDir chapter;
  Exercise exercise = find_exercise(kSourceDir, "transpose");
  fs::copy(exercise.folder, chapter.path() / "transpose");
  exercise.folder = chapter.path() / "transpose";
  const std::string before = tests_digest(course, exercise);

  write_file(exercise.task(), "Reworded.");
  write_file(chapter.path() / "other/exercise.toml", "Another exercise.");
  CHECK(tests_digest(course, exercise) == before);
  write_file(exercise.folder / "test.cpp", "// Stricter.");
  CHECK(tests_digest(course, exercise) != before);
}

}  // namespace
}  // namespace kernelcraft
