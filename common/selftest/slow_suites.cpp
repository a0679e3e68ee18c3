#include <array>

#include <fmt/format.h>

#include "runner/bench.hpp"
#include "runner/judge.hpp"
#include "runner/ninja.hpp"
#include "runner/tools.hpp"
#include "selftest/suites.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace kernelcraft {
namespace {

constexpr int kRepeats = 20;

Finding judge_repeats(const Result& result, const Expectation& expected) {
  Finding verdict = compare(result, expected);
  if (verdict.status != Status::passed) return verdict;
  if (!result.was_gated()) return {Status::skipped, result.why_skipped()};
  const Speed* speed = result.speed();
  return {speed->flips == 0 ? Status::passed : Status::failed,
          fmt::format("{} flips in {} repeats: {}x to {}x, gate {}x", speed->flips, speed->repeats,
                      figure(speed->lowest_speedup), figure(speed->highest_speedup),
                      figure(*speed->required))};
}

Finding judge_sanitized(const Hearing& hearing) {
  Finding verdict = compare(hearing.result, {hearing.result.source});
  if (verdict.status != Status::passed) return verdict;
  // The summary proves that the tool really watched the run.
  const std::string& log = hearing.exit.output;
  const bool is_clean = contains(log, "SUMMARY: 0 errors") || contains(log, "SUMMARY: 0 hazards");
  if (is_clean && hearing.exit.succeeded()) return {Status::passed};
  return {Status::failed, log.substr(0, 4000)};
}

}  // namespace

void test_architectures(const SuiteContext& context) {
  const std::string known = run({.arguments = {context.course.nvcc, "--list-gpu-code"}}).output;
  for (const int architecture : {75, 80, 86, 89, 90, 120}) {
    const std::string name = fmt::format("starters and solutions compile for sm_{}", architecture);
    if (!contains(known, fmt::format("sm_{}\n", architecture))) {
      context.tally.add(name, {Status::skipped, "This nvcc does not know that architecture."});
      continue;
    }
    Course other = context.course;
    other.architectures = {architecture};
    std::vector<Exercise> exercises = context.exercises;
    std::erase_if(exercises, [&](const Exercise& each) { return each.capability > architecture; });
    std::string errors;
    for (const Specimen& specimen :
         compile_specimens({other, exercises, context.tally}, is_solution_or_starter)) {
      const Answer& answer = *specimen.answer;
      const bool is_sound = is_solution(specimen)
                                ? answer.can_run()
                                : answer.compilation.succeeded || answer.compilation.failed_to_link;
      if (answer.newer_feature)
        errors += fmt::format("{}: {}\n", specimen.name, answer.newer_feature->explanation);
      if (!is_sound) errors += fmt::format("{}: {}\n", specimen.name, answer.checks.back().message);
    }
    context.tally.add(name, {errors.empty() ? Status::passed : Status::failed, errors});
  }
}

void test_peers(const SuiteContext& context) {
  for (const Exercise& exercise : context.exercises) {
    if (!fs::exists(exercise.peer())) continue;
    context.tally.attempt(exercise.id + ": its peer compiles", [&] {
      build_targets(context.course, {module_target(exercise, exercise.peer())});
      return Finding{Status::passed};
    });
  }
  if (skips_without_gpu(context, "vendor peers")) return;
  for (const Exercise& exercise : context.exercises) {
    if (!fs::exists(exercise.peer())) continue;
    context.tally.attempt(fmt::format("{}: {} is right", exercise.id, exercise.peer_name), [&] {
      // Throws if it is not.
      const Benchmark measured = benchmark(context.course, exercise, true).front();
      const std::optional<Speed>& speed = measured.speed;
      if (!speed || !speed->peer) return Finding{Status::skipped, measured.why_unmeasured};
      return Finding{Status::passed, fmt::format("the solution has {:.2f} of its speed",
                                                 speed->peer->ms / speed->fastest_reference->ms)};
    });
  }
}

void test_repeats(const SuiteContext& context) {
  if (skips_without_gpu(context, "repeated speed checks")) return;
  const auto is_gated = [](const Specimen& specimen) {
    return specimen.exercise->min_speedup && is_solution_or_starter(specimen);
  };
  for (Specimen& specimen : compile_specimens(context, is_gated)) {
    const Exercise& exercise = *specimen.exercise;
    replace_wrong_starter(context.course, specimen);
    context.tally.attempt(specimen.name, [&] {
      const Result result =
          judge(context.course, exercise, *specimen.answer, {.repeats = kRepeats});
      return judge_repeats(result, specimen.expected);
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
  for (const Specimen& specimen : compile_specimens(context, is_solution)) {
    parallel_for(kTools.size(), [&](std::size_t i) {
      Judging judging{
          .purpose = Purpose::sanitize,
          .tool = {*sanitizer, fmt::format("--tool={}", kTools.at(i)), "--error-exitcode=1"}};
      // Otherwise it objects when the test reads back a buffer that need not be written in full.
      if (std::string_view(kTools.at(i)) == "initcheck") {
        judging.tool.insert(judging.tool.end(), {"--check-api-memory-access", "no"});
      }
      context.tally.attempt(fmt::format("{} under {}", specimen.name, kTools.at(i)), [&] {
        const bool launches_children = contains(specimen.answer->compilation.ptx(), "cudaCDP2");
        if (launches_children && std::string_view(kTools.at(i)) != "memcheck") {
          return Finding{Status::skipped, "Only memcheck supports launches from a kernel."};
        }
        return judge_sanitized(hear(context.course, *specimen.exercise, *specimen.answer, judging));
      });
    });
  }
}

}  // namespace kernelcraft
