#include <array>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/compile/vendor.hpp"
#include "judge/run/bench.hpp"
#include "judge/run/gpu_probe.hpp"
#include "judge/run/judge.hpp"
#include "learner/selftest/suites.hpp"

namespace kernelcraft {
namespace {

constexpr int kRepeats = 20;

TestOutcome judge_repeats(const Result& result, const Expectation& expected) {
  TestOutcome verdict = compare(result, expected);
  if (verdict.status != Status::passed) return verdict;
  if (!result.was_gated()) return {Status::skipped, result.why_skipped()};
  const Speed* speed = result.speed();
  return {speed->flips == 0 ? Status::passed : Status::failed,
          fmt::format("{} flips in {} repeats: {}x to {}x, gate {}x", speed->flips, speed->repeats,
                      figure(speed->lowest_speedup), figure(speed->highest_speedup),
                      figure(*speed->required))};
}

TestOutcome judge_sanitized(const TestRun& hearing) {
  TestOutcome verdict = compare(hearing.result, {hearing.result.source});
  if (verdict.status != Status::passed) return verdict;
  // The summary proves that the tool really watched the run.
  const std::string& log = hearing.exit.output;
  const bool is_clean = contains(log, "SUMMARY: 0 errors") || contains(log, "SUMMARY: 0 hazards");
  if (is_clean && hearing.exit.succeeded()) return {Status::passed};
  return {Status::failed, log.substr(0, 4000)};
}

}  // namespace

void test_architectures(const SuiteContext& context) {
  const std::string targets = run({.arguments = {context.course.nvcc, "--list-gpu-code"}}).output;
  for (const int architecture : {75, 80, 86, 89, 90, 120}) {
    const std::string name = fmt::format("starters and solutions compile for sm_{}", architecture);
    if (!contains(targets, fmt::format("sm_{}\n", architecture))) {
      context.tally.add(name, {Status::skipped, "This nvcc does not know that architecture."});
      continue;
    }
    Course other = context.course;
    other.architectures = {architecture};
    std::vector<Exercise> exercises = context.exercises;
    std::erase_if(exercises, [&](const Exercise& each) { return each.capability > architecture; });
    std::string errors;
    for (const KnownAnswer& known :
         compile_known_answers({other, exercises, context.tally}, is_solution_or_starter)) {
      const Answer& answer = *known.answer;
      const bool is_sound = is_solution(known)
                                ? answer.can_run()
                                : answer.compilation.succeeded || answer.compilation.failed_to_link;
      if (answer.newer_feature)
        errors += fmt::format("{}: {}\n", known.name, answer.newer_feature->explanation);
      if (!is_sound) errors += fmt::format("{}: {}\n", known.name, answer.checks.back().message);
    }
    context.tally.add(name, {errors.empty() ? Status::passed : Status::failed, errors});
  }
}

void test_peers(const SuiteContext& context) {
  for (const Exercise& exercise : context.exercises) {
    if (!fs::exists(exercise.peer())) continue;
    context.tally.attempt(exercise.id + ": its peer compiles", [&] {
      for (const std::string& library : libraries_included_by(read_file(exercise.peer()))) {
        if (const auto failure = obtain(context.course, library))
          return TestOutcome{Status::skipped, *failure};
      }
      build_targets(context.course, {module_target(exercise, exercise.peer())});
      return TestOutcome{Status::passed};
    });
  }
  if (skips_without_gpu(context, "vendor peers")) return;
  for (const Exercise& exercise : context.exercises) {
    if (!fs::exists(exercise.peer())) continue;
    context.tally.attempt(fmt::format("{}: {} is right", exercise.id, exercise.peer_name), [&] {
      // Throws if it is not.
      const Benchmark measured = benchmark(context.course, exercise, true).front();
      const std::optional<Speed>& speed = measured.speed;
      if (!speed || !speed->peer) return TestOutcome{Status::skipped, measured.why_unmeasured};
      return TestOutcome{Status::passed,
                         fmt::format("the solution has {:.2f} of its speed",
                                     speed->peer->ms / speed->fastest_reference->ms)};
    });
  }
}

void test_rungs(const SuiteContext& context) {
  const Course& course = context.course;
  for (const Exercise& exercise : context.exercises) {
    for (const fs::path& source : rungs_of(course.root, exercise)) {
      const std::string name = source.lexically_relative(course.root);
      if (!name.starts_with("solutions/")) continue;  // the verdicts judge the others
      context.tally.attempt(name, [&] {
        const Answer rung = compile_rung(course, exercise, source);
        return compare(judge(course, exercise, rung, {Purpose::check, Backend::sim, kSelftestSeed}),
                       {.source = source, .is_rung = true});
      });
    }
  }
}

void test_repeats(const SuiteContext& context) {
  if (skips_without_gpu(context, "repeated speed checks")) return;
  const auto is_gated = [](const KnownAnswer& known) {
    return known.exercise->min_speedup && is_solution_or_starter(known);
  };
  for (KnownAnswer& known : compile_known_answers(context, is_gated)) {
    const Exercise& exercise = *known.exercise;
    replace_wrong_starter(context.course, known);
    if (known.expected.source == exercise.starter() &&
        exercise.starter_fails == Kind::correctness) {
      context.tally.add(known.name, {Status::skipped, "It is wrong, so it has no speed."});
      continue;
    }
    context.tally.attempt(known.name, [&] {
      const Result result = judge(context.course, exercise, *known.answer, {.repeats = kRepeats});
      return judge_repeats(result, known.expected);
    });
  }
}

void test_under_sanitizer(const SuiteContext& context) {
  if (skips_without_gpu(context, "compute-sanitizer")) return;
  const std::optional<std::string> sanitizer = find_cuda_tool(context.course, "compute-sanitizer");
  if (!sanitizer) {
    context.tally.add("compute-sanitizer", {Status::skipped, "It is not installed."});
    return;
  }
  constexpr std::array kTools{"memcheck", "racecheck", "initcheck", "synccheck"};
  for (const KnownAnswer& known : compile_known_answers(context, is_solution)) {
    parallel_for(kTools.size(), [&](std::size_t i) {
      Judging judging{
          .purpose = Purpose::sanitize,
          .tool = {*sanitizer, fmt::format("--tool={}", kTools.at(i)), "--error-exitcode=1"}};
      // Otherwise it objects when the test reads back a buffer that need not be written in full.
      if (std::string_view(kTools.at(i)) == "initcheck") {
        judging.tool.insert(judging.tool.end(), {"--check-api-memory-access", "no"});
      }
      context.tally.attempt(fmt::format("{} under {}", known.name, kTools.at(i)), [&] {
        const bool launches_children = contains(known.answer->compilation.ptx(), "cudaCDP2");
        if (launches_children && std::string_view(kTools.at(i)) != "memcheck") {
          return TestOutcome{Status::skipped, "Only memcheck supports launches from a kernel."};
        }
        return judge_sanitized(run_test(context.course, *known.exercise, *known.answer, judging));
      });
    });
  }
}

}  // namespace kernelcraft
