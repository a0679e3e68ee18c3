// From an assignment and a verdict to points, and verdicts on disk.

#include "grading/scoring.hpp"

#include <fmt/format.h>

#include "catalog/catalog.hpp"
#include "grading/result_store.hpp"
#include "helpers.hpp"

namespace kernelcraft {
namespace {

Assignment assignment_from(const std::string& text) {
  const TempDir folder;
  write_file(folder.path() / "hw.toml", "schema = 1\ntitle = \"HW\"\n" + text);
  return read_assignment(kSourceDir, folder.path() / "hw.toml");
}

const Check kRight{Kind::correctness, "right", Status::passed};
const Check kLean{Kind::efficiency, "lean", Status::passed};
const Check kWasteful{Kind::efficiency, "lean", Status::failed};

Check timed(double speedup) {
  Speed speed;
  speed.baseline.ms = speedup;
  speed.answer.ms = 1;
  speed.required = 2;
  speed.gold = 5;
  return {Kind::speed, "fast", speed.passes() ? Status::passed : Status::failed, "", speed};
}

// "earned + pending"
std::string points_for(const std::vector<Check>& checks, WithoutGpu policy = WithoutGpu::efficiency,
                       const std::string& id = "transpose", Points points = {6, 3, 1}) {
  Mark mark{.exercise = id, .state = Mark::State::graded, .result = Result{id, {}}};
  mark.result->checks = checks;
  award_points(mark, {find_exercise(kSourceDir, id), points}, policy);
  CHECK((mark.pending.total() == 0 || !mark.note.empty()));
  return fmt::format("{} + {}", mark.earned.total(), mark.pending.total());
}

TEST_CASE("a measured time decides the points for speed and gold") {
  CHECK(points_for({kRight, timed(1)}) == "6 + 0");
  CHECK(points_for({kRight, timed(3)}) == "9 + 0");
  CHECK(points_for({kRight, timed(6)}) == "10 + 0");
  CHECK(points_for({kRight, kWasteful, timed(6)}) == "6 + 0");
  CHECK(points_for({kRight, {Kind::safety, "race", Status::failed}, timed(6)}) == "0 + 0");
}

TEST_CASE("without a GPU, speed follows the counts or waits, and gold waits") {
  CHECK(points_for({kRight, kLean}) == "9 + 1");
  CHECK(points_for({kRight, kWasteful}) == "6 + 1");
  CHECK(points_for({kRight, kLean}, WithoutGpu::pending) == "6 + 4");
  CHECK(points_for({kRight, kWasteful}, WithoutGpu::pending) == "6 + 4");
  // No GPU would decide these either.
  CHECK(points_for({kRight, kLean}, WithoutGpu::pending, "pinned-overlap", {6, 4}) == "10 + 0");
  CHECK(points_for({kRight, kWasteful}, WithoutGpu::pending, "grid-stride", {10}) == "0 + 0");
}

TEST_CASE("what the simulator could not execute is neither given nor lost") {
  const auto unknown = [](Kind kind) {
    return Check{.kind = kind, .name = "x", .needs_review = true};
  };
  CHECK(points_for({kRight, unknown(Kind::correctness)}) == "0 + 10");
  CHECK(points_for({kRight, unknown(Kind::efficiency)}) == "6 + 4");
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
  award_points(mark, {find_exercise(kSourceDir, "reduce"), {10}}, WithoutGpu::efficiency);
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
  const std::string sample = read_file(kSourceDir / "tests/grading/samples/result-1.json");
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
