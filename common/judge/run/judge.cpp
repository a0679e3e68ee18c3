#include "judge/run/judge.hpp"

#include <algorithm>
#include <random>

#include <fmt/format.h>

#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/run/calibration.hpp"
#include "judge/run/gpu_turn.hpp"
#include "judge/run/printout.hpp"
#include "judge/run/referee.hpp"
#include "judge/run/simulator.hpp"
#include "judge/run/transcript.hpp"
#include "model/long_blocks.hpp"

namespace kernelcraft {
namespace {

constexpr const char* kExhibits = "exhibits";

// Also builds the test and the modules that the plan names.
Plan prepare(const Course& course, const Exercise& exercise, const Answer& answer,
             const Judging& judging) {
  std::vector<std::string> targets{test_target(exercise)};
  const auto module_of = [&](const fs::path& source) {
    return (course.build_dir / targets.emplace_back(module_target(exercise, source))).string();
  };

  Plan plan;
  plan.purpose = judging.purpose;
  plan.backend = judging.backend;
  plan.seed = judging.seed;
  plan.capability = answer.needs(exercise);
  plan.has_newer_feature = answer.newer_feature.has_value();
  plan.all_sizes = judging.all_sizes;
  plan.exercise_folder = fs::absolute(exercise.folder);
  plan.observes = judging.observes;
  plan.only_case = judging.only_case;
  plan.only_size = judging.only_size;
  plan.marks_calls = judging.tool.empty() && !judging.attached;
  plan.repeats = judging.repeats;
  plan.answer = answer.compilation.output();
  plan.min_speedup = exercise.min_speedup;
  const bool needs_baseline = exercise.is_timed && judging.tool.empty();
  plan.baseline = judging.baseline_module;
  if (needs_baseline && plan.baseline.empty()) plan.baseline = module_of(exercise.baseline());
  if (judging.backend == Backend::sim) {
    targets.emplace_back(kSimulatorTarget);
    std::ranges::move(stand_in_targets(exercise.libraries), std::back_inserter(targets));
  } else if (judging.gates) {
    plan.calibration = *judging.gates;
  } else if (needs_baseline) {
    for (const fs::path& solution : solutions_of(course.root, exercise)) {
      plan.references.push_back(module_of(solution));
    }
    if (plan.references.empty()) plan.calibration = read_calibration(course.root, exercise.id);
    if (judging.with_peer) plan.peer = module_of(exercise.peer());
  }
  if (judging.backend == Backend::gpu) targets.emplace_back("gpu-probe");
  if (!judging.is_built) build_targets(course, targets);
  return plan;
}

Seconds call_limit(const Exercise& exercise, const Judging& judging) {
  // Tools slow a kernel down without bound, and their user is there to stop them.
  if (!judging.tool.empty()) return Seconds(3600);
  if (judging.backend == Backend::sim && judging.all_sizes) return Seconds(3600);
  // The simulator ends endless kernels itself, so its limit can be generous.
  return Seconds(exercise.call_seconds) * (judging.backend == Backend::sim ? 6 : 1);
}

bool has_too_long_block(const Check& check) { return check.message.starts_with(kBlockIsTooLong); }

Exit run_process(const Course& course, const Exercise& exercise, const Answer& answer,
                 const Judging& judging, Plan plan, const fs::path& folder, Transcript& transcript,
                 Printout& printout) {
  plan.token = fmt::format("{:08x}{:08x}{:08x}", fresh_seed(), fresh_seed(), fresh_seed());
  if (judging.is_refereed) plan.exhibits = folder / kExhibits;
  write_file(folder / "plan.json", encode(plan));

  const bool has_tool = !judging.tool.empty();
  Command command{.arguments = judging.tool,
                  // A profiler's report belongs where the user is. An answer's files do not.
                  .directory = has_tool ? fs::path() : folder,
                  .environment = course.runtime_environment(),
                  .time_limit = Transcript::kHarnessLimit,
                  .attached = judging.attached};
  command.arguments.push_back(course.build_dir / test_target(exercise));
  if (judging.backend == Backend::sim) {
    command.environment =
        simulator_environment(course, judging.seed, folder / "report.json", plan.capability);
    command.environment[kNvccFilesVariable] = answer.compilation.folder.path();
    // A verdict needs every check, whatever the shell has set for other programs.
    command.environment["KERNELCRAFT_SIM_FAST"] = "0";
    // No test's block needs this many, and the line of the loop says more than a time limit does.
    if (!std::getenv(kMaxStepsVariable)) command.environment[kMaxStepsVariable] = "250000000";
  }
  for (const auto& [name, value] : judging.environment) command.environment[name] = value;
  command.environment[kPlanVariable] = folder / "plan.json";
  command.on_output = [&](std::string_view text) { printout.add(text); };
  command.on_channel_line = [&](std::string_view line) -> std::optional<Seconds> {
    const std::optional<Event> event = decode_event(line, plan.token);
    if (!event) return std::nullopt;
    if (judging.on_check && event->type == Event::Type::finished && !transcript.device().empty() &&
        std::ranges::none_of(event->checks, has_too_long_block))
      std::ranges::for_each(event->checks, judging.on_check);
    return transcript.record(*event);
  };
  if (judging.purpose == Purpose::debug) command.time_limit.reset();
  if (judging.backend == Backend::sim) return course.run_stage(command, Stage::sim);
  const auto start = [&] { return course.run_stage(command, Stage::gpu); };
  // A confinement chooses the GPU, and so takes the turn. Nobody should wait for a debugger.
  if (judging.has_gpu_turn || course.confinement || judging.purpose == Purpose::debug)
    return start();
  return in_gpu_turn(course, command, start);
}

// In a folder of its own, which takes nothing but the exhibits from the one that the answer had.
std::vector<Check> call_referee(const Course& course, const Exercise& exercise,
                                const Answer& answer, Judging judging, Plan plan,
                                const fs::path& answers_folder) {
  plan.purpose = Purpose::referee;
  plan.observes = false;
  judging.on_check = {};
  const TempDir folder;
  std::error_code removed_by_the_answer;
  fs::rename(answers_folder / kExhibits, folder.path() / kExhibits, removed_by_the_answer);
  Transcript transcript(call_limit(exercise, judging));
  Printout unused;
  return transcript.conclude(
      run_process(course, exercise, answer, judging, plan, folder.path(), transcript, unused));
}

// The compiler folds such a variable away, so that its warning is the only trace.
void blame_unset_variable(const Answer& answer, Result& result) {
  const std::vector<std::string_view> lines = split_lines(answer.compilation.diagnostics);
  const auto warning = std::ranges::find_if(
      lines, [](std::string_view line) { return contains(line, "before its value is set"); });
  for (Check& check : result.checks) {
    if (warning == lines.end() || check.kind != Kind::correctness || check.status != Status::failed)
      continue;
    if (contains(check.message, "unset-variable")) continue;
    check.message += fmt::format("\nMend first what the compiler warns of: {}", *warning);
  }
}

// See model/long_blocks.hpp.
void finish_long_blocks(const Course& course, const Exercise& exercise, const Answer& answer,
                        Judging judging, Result& result) {
  judging.environment["KERNELCRAFT_SIM_SMS"] = std::to_string(kMultiprocessorsForLongBlocks);
  judging.finishes_long_blocks = judging.is_refereed = judging.observes = false;
  judging.on_check = {};
  for (const Check& unfinished : std::vector(result.checks)) {
    if (!has_too_long_block(unfinished) || result.shows_a_mistake()) continue;
    judging.only_case = unfinished.name;
    const Result again = judge(course, exercise, answer, judging);
    for (const Check& check : again.checks) {
      if (check.name == judging.only_case || check.status == Status::failed)
        result.set_check(check);
    }
    if (again.first_failure() == nullptr) continue;
    result.failed_call = again.failed_call;
    result.output = again.output;
  }
}

}  // namespace

// 32 bits: short to type, and exact in every JSON reader.
std::uint64_t fresh_seed() { return std::random_device()(); }

TestRun run_test(const Course& course, const Exercise& exercise, const Answer& answer,
                 const Judging& judging) {
  Result result{.exercise = exercise.id,
                .source = answer.source,
                .backend = judging.backend,
                .seed = judging.seed,
                .checks = answer.checks};
  if (!answer.can_run()) {
    result.checks.push_back({Kind::correctness, "all checks", Status::skipped, kEarlierFailure});
    return {result, {}};
  }

  const Plan plan = prepare(course, exercise, answer, judging);
  const TempDir folder;
  if (judging.is_refereed) fs::create_directory(folder.path() / kExhibits);
  Transcript transcript(call_limit(exercise, judging));
  Printout printout;
  const Exit exit =
      run_process(course, exercise, answer, judging, plan, folder.path(), transcript, printout);
  if (judging.purpose == Purpose::profile || judging.purpose == Purpose::profile_counted ||
      judging.purpose == Purpose::debug)
    return {result, exit};

  result.device = transcript.device();
  result.why_no_gpu = transcript.why_no_gpu();
  result.only_case = transcript.only_case();
  result.only_size = judging.only_size;
  result.output = replace_all(exit.output, kCallMark, "");
  result.observation = transcript.observation();
  if (exit.passed_limit) {
    result.checks.push_back(
        {Kind::safety, kWithinLimits, Status::failed,
         fmt::format("It passed the limit of {}, and was stopped.", *exit.passed_limit)});
    return {result, exit};
  }
  for (Check& check : transcript.conclude(exit)) result.checks.push_back(std::move(check));
  if (judging.is_refereed && (judging.backend == Backend::sim || !result.device.empty())) {
    const std::optional<Check> objection = objection_to(
        result.checks, call_referee(course, exercise, answer, judging, plan, folder.path()));
    if (objection) result.checks.push_back(*objection);
    if (const Speed* speed = result.speed()) {
      result.doubt_about_time = judging.backend == Backend::sim
                                    ? "The test reported a time, but the simulator measures none."
                                    : doubt_about(*speed, transcript.calls_on(speed->shape));
    }
  }
  std::ranges::stable_sort(result.checks, {}, &Check::kind);
  blame_unset_variable(answer, result);
  const Check* failure = result.first_failure();
  if (const auto call = failure != nullptr ? transcript.call_behind(*failure) : std::nullopt) {
    result.failed_call = call->first;
    if (plan.marks_calls) result.output = printout.of_call(call->second);
  }
  if (judging.finishes_long_blocks) finish_long_blocks(course, exercise, answer, judging, result);
  return {result, exit};
}

Result judge(const Course& course, const Exercise& exercise, const Answer& answer,
             const Judging& judging) {
  return run_test(course, exercise, answer, judging).result;
}

}  // namespace kernelcraft
