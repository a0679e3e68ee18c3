#include "judge/run/estimate.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/terminal.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/run/gpu_models.hpp"
#include "judge/run/simulator.hpp"

namespace kernelcraft {
namespace {

// Counted in warp instructions and not in seconds, so that every machine gives the same estimate.
constexpr std::uint64_t kUsualSteps = 3'000'000;
constexpr std::uint64_t kMostSteps = 6 * kUsualSteps;
constexpr Seconds kLongestEstimate{120};

TimeEstimate estimate_time(const Course& course, const Exercise& exercise, const fs::path& module,
                           Capability needed, const GpuModel& model, std::uint64_t steps) {
  if (const auto lack = shortfall(static_cast<int>(model.rates.capability), needed))
    return {.why_partial = fmt::format("the {} {}", model.name, *lack)};
  Plan plan;
  plan.purpose = Purpose::estimate;
  plan.backend = Backend::sim;
  plan.token = fmt::format("{:08x}{:08x}", fresh_seed(), fresh_seed());
  plan.seed = 1;  // so that an answer near its gate gets the same verdict each time
  plan.capability = needed;
  plan.exercise_folder = fs::absolute(exercise.folder);
  plan.answer = fs::absolute(module);
  plan.rates = model.rates;
  plan.estimate_steps = steps;
  const TempDir folder;
  write_file(folder.path() / "plan.json", encode(plan));

  TimeEstimate time{.why_partial = "it cannot be run on a sample of its blocks"};
  Command command{.arguments = {course.build_dir / test_target(exercise)},
                  .directory = folder.path(),
                  .environment = simulator_environment(course, plan.seed,
                                                       folder.path() / "report.json", needed),
                  .time_limit = kLongestEstimate};
  command.environment[kPlanVariable] = folder.path() / "plan.json";
  command.on_channel_line = [&](std::string_view line) -> std::optional<Seconds> {
    const std::optional<Event> event = decode_event(line, plan.token);
    if (event && event->estimate) time = *event->estimate;
    return std::nullopt;
  };
  course.run_stage(command, Stage::sim);
  return time;
}

// The course's own modules take the same time at every check, until something is built again.
TimeEstimate time_of_own(const Course& course, const Exercise& exercise, const fs::path& module,
                         const GpuModel& model, std::uint64_t steps) {
  std::string made_from = gpu_model_json(model);
  for (const fs::path& file : {module, course.build_dir / test_target(exercise),
                               course.build_dir / "common/harness/libharness.so",
                               course.build_dir / "common/sim/libcuda.so.1"}) {
    made_from += fmt::format(" {}", fs::last_write_time(file).time_since_epoch().count());
  }
  const std::string token = fmt::format("{:x} ", stable_hash(made_from));
  const fs::path kept =
      course.build_dir / "estimates" /
      fmt::format("{}.{}.{}", module.stem().string(), model_name_for(model.name), steps);
  if (fs::exists(kept)) {
    const std::optional<Event> event = decode_event(read_file(kept), token);
    if (event && event->estimate) return *event->estimate;
  }
  const TimeEstimate time =
      estimate_time(course, exercise, module, exercise.capability, model, steps);
  if (!course.is_built && time.ms > 0) write_file(kept, encode(Event{.estimate = time}, token));
  return time;
}

std::string no_estimate(const std::string& subject, const std::string& why) {
  return fmt::format("There is no estimate for {}, because {}. The efficiency checks decide.",
                     subject, why);
}

}  // namespace

Yardstick yardstick_for(const Course& course, const Exercise& exercise, const Judging& judging) {
  const GpuModel& model = judging.gpu_model.value();
  Yardstick yardstick{.steps = kUsualSteps};
  const auto time_of = [&](const fs::path& module) {
    const auto with = [&](std::uint64_t steps) {
      return time_of_own(course, exercise, course.build_dir / module, model, steps);
    };
    TimeEstimate time = with(yardstick.steps);
    if (time.why_partial.empty()) return time;
    time = with(kMostSteps);
    if (time.why_partial.empty()) yardstick.steps = kMostSteps;
    return time;
  };
  yardstick.baseline = time_of(judging.baseline_module.empty()
                                   ? fs::path(module_target(exercise, exercise.baseline()))
                                   : judging.baseline_module);
  if (!yardstick.baseline.why_partial.empty()) return yardstick;

  Plan plan;
  plan.min_speedup = exercise.min_speedup;
  plan.calibration = measured_speedups(course.root, exercise.id);
  const bool was_measured = plan.calibration.contains(model.name);
  std::vector<std::string> solutions;
  for (const fs::path& source : solutions_of(course.root, exercise)) {
    if (solutions.empty() || !was_measured) solutions.push_back(module_target(exercise, source));
  }
  if (!judging.is_built && !solutions.empty()) build_targets(course, solutions);
  std::optional<ReferenceSpeedups> speedups;
  for (const std::string& solution : solutions) {
    const TimeEstimate time = time_of(solution);
    if (!time.why_partial.empty()) break;
    const double speedup = yardstick.baseline.ms / time.ms;
    if (!speedups) speedups = {speedup, speedup};
    speedups->fastest = std::max(speedups->fastest, speedup);
  }
  // Where the solutions have been measured, the marks are the GPU's own, and the model's error on
  // the plain solution shows how far it can be trusted with this exercise.
  if (speedups && was_measured) {
    const double ratio = speedups->plain / plan.calibration.at(model.name).plain;
    yardstick.known_error = std::max(ratio, 1 / ratio);
    speedups.reset();
  }
  yardstick.gate = choose_gate(plan, model.name, speedups);
  return yardstick;
}

void turn_to_advice(Check& check) {
  if (check.kind != Kind::efficiency || check.status != Status::failed) return;
  if (check.name.ends_with(" (required)")) return;
  check.status = Status::skipped;
  check.is_advice = true;
}

void conclude_by_estimate(Check& check, const std::string& gpu, const Yardstick& yardstick,
                          const TimeEstimate& time) {
  Estimate estimate = estimate_of(gpu, yardstick.baseline, time, yardstick.known_error);
  estimate.required = yardstick.gate.required;
  estimate.gold = yardstick.gate.gold;
  if (estimate.is_partial() && !estimate.misses_gate()) {
    check.message = no_estimate("this answer", time.why_partial);
    return;
  }
  check.estimate = estimate;
  if (!estimate.required) {
    check.message = yardstick.gate.why_none;
  } else if (estimate.misses_gate()) {
    check.status = Status::failed;
    const std::string highest = figure(estimate.highest);
    const std::string required = figure(*estimate.required);
    check.message = fmt::format(
        "Right, but too slow by the estimate: {} {}x the baseline's speed, and {}x passes.",
        highest == required ? "just under" : "at most", highest, required);
  } else if (estimate.clears_gate()) {
    check.status = Status::passed;
    check.message.clear();
  } else {
    check.message =
        "It is close: the estimate's range spans the mark for a pass, and only a GPU can tell.";
  }
}

void add_estimate(const Course& course, const Exercise& exercise, const Answer& answer,
                  const Judging& judging, Result& result) {
  const auto check = std::ranges::find(result.checks, Kind::speed, &Check::kind);
  if (!judging.gpu_model || check == result.checks.end() || check->needs_review ||
      result.shows_a_mistake())
    return;
  const auto time_of_answer = [&](const GpuModel& model, std::uint64_t steps) {
    return estimate_time(course, exercise, answer.compilation.output(), answer.needs(exercise),
                         model, steps);
  };
  if (result.backend == Backend::gpu) {
    const std::optional<GpuModel> own =
        check->speed ? model_of_device(course.root, result.device) : std::nullopt;
    if (!own) return;
    if (const TimeEstimate time = time_of_answer(*own, kUsualSteps); time.why_partial.empty()) {
      check->message += fmt::format("{}By the simulator's analysis it is {}.",
                                    check->message.empty() ? "" : "\n", describe_bound(time));
    }
    return;
  }

  const Yardstick yardstick =
      judging.yardstick ? *judging.yardstick : yardstick_for(course, exercise, judging);
  if (!yardstick.baseline.why_partial.empty()) {
    check->message = no_estimate("this exercise's baseline", yardstick.baseline.why_partial);
    return;
  }
  const GpuModel& model = *judging.gpu_model;
  conclude_by_estimate(*check, model.name, yardstick, time_of_answer(model, yardstick.steps));
  if (check->status == Status::passed) std::ranges::for_each(result.checks, turn_to_advice);
}

}  // namespace kernelcraft
