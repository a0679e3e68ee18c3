#include "judge/run/bench.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/compile/vendor.hpp"
#include "judge/run/judge.hpp"

namespace kernelcraft {
namespace {

// Meson has compiled the solution already. A copy loads apart from the one that is the reference.
Answer as_answer(const Course& course, const Exercise& exercise, const fs::path& solution) {
  const std::string target = module_target(exercise, solution);
  build_targets(course, {target});
  Answer answer{solution, {}, {{Kind::build, "compiles", Status::passed}}};
  fs::copy_file(course.build_dir / target, answer.compilation.output());
  return answer;
}

}  // namespace

std::optional<Throughput> Benchmark::reference_throughput() const {
  std::optional<Throughput> throughput = speed->throughput;
  if (throughput) throughput->rate *= speed->answer.ms / speed->fastest_reference->ms;
  return throughput;
}

std::string device_of(const std::vector<Benchmark>& benchmarks) {
  for (const Benchmark& measured : benchmarks) {
    if (measured.speed) return measured.device;
  }
  return "";
}

std::vector<Benchmark> benchmark(const Course& course, const Exercise& exercise, bool with_peer) {
  Benchmark measured{exercise, "", std::nullopt, ""};
  const std::vector<fs::path> solutions = solutions_of(course.root, exercise);
  if (!exercise.is_timed || solutions.empty()) {
    measured.why_unmeasured =
        exercise.is_timed ? "This copy of the course has no solution to time." : "It is not timed.";
    return {measured};
  }

  Judging judging{.purpose = Purpose::bench};
  if (with_peer && fs::exists(exercise.peer())) {
    for (const std::string& library : libraries_included_by(read_file(exercise.peer()))) {
      if (const auto failure = obtain(course, library)) measured.why_unmeasured = *failure;
    }
    judging.with_peer = measured.why_unmeasured.empty();
  }
  const Result result =
      judge(course, exercise, as_answer(course, exercise, solutions.back()), judging);
  if (const Check* failure = result.first_failure(); failure != nullptr && !failure->speed) {
    throw CourseError(fmt::format("The solution of {} fails. {}", exercise.id, failure->message));
  }
  measured.device = result.device;
  std::vector<Benchmark> rows;
  for (const Check& check : result.checks) {
    measured.speed = check.speed;
    if (measured.speed) rows.push_back(measured);
  }
  if (!rows.empty()) return rows;
  measured.why_unmeasured = result.why_skipped();
  return {measured};
}

Answer compile_rung(const Course& course, const Exercise& exercise, const fs::path& source) {
  return compile_without_rules(course, exercise, source, {.is_cached = true});
}

std::vector<Rung> benchmark_rungs(const Course& course, const Exercise& exercise) {
  // With no marks to find, the solutions are not timed again.
  const Judging judging{.purpose = Purpose::bench, .gates = CalibratedSpeedups{}};
  std::vector<Rung> rungs;
  for (const fs::path& source : rungs_of(course.root, exercise)) {
    Rung& rung = rungs.emplace_back(Rung{source.lexically_relative(course.root)});
    const Result result = judge(course, exercise, compile_rung(course, exercise, source), judging);
    if (const Speed* speed = result.speed()) {
      rung.speed = *speed;
    } else {
      const Check* failure = result.first_failure();
      rung.why_unmeasured = failure == nullptr ? result.why_skipped() : failure->message;
    }
  }
  return rungs;
}

}  // namespace kernelcraft
