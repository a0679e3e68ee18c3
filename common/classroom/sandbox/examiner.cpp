#include "classroom/sandbox/examiner.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "classroom/sandbox/exercise_files.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/catalog/published.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/compile/own_files.hpp"
#include "judge/run/backends.hpp"
#include "judge/run/calibration.hpp"
#include "judge/run/estimate.hpp"
#include "judge/run/gpu_turn.hpp"
#include "judge/run/simulator.hpp"
#include "learner/terminal/verdict.hpp"

namespace kernelcraft {
namespace {

constexpr double kBusySlowdown = 1.3;
constexpr std::uintmax_t kLeastFreeBytes = 64 << 20;

Exercise as_graded(Exercise exercise) {
  exercise.runs_hidden_cases = fs::exists(exercise.hidden_cases());
  return exercise;
}

bool was_refuted(const Result& result) {
  return std::ranges::count(result.checks, kConfirmedOutputs, &Check::name) > 0;
}

// These would only use up their time again.
bool was_stopped(const Check& failure) {
  return failure.name == kWithinLimits || contains(failure.message, "did not finish within");
}

}  // namespace

Examiner::Examiner(const Course& course, const Exercise& exercise, const Sandbox& sandbox,
                   GpuPool& pool, std::vector<std::string> gpus)
    : course_(course),
      exercise_(as_graded(exercise)),
      sandbox_(sandbox),
      pool_(pool),
      gpus_(std::move(gpus)) {}

std::vector<std::string> Examiner::targets_for(const Exercise& exercise) {
  std::vector<std::string> targets{test_target(as_graded(exercise))};
  if (exercise.is_timed) targets.push_back(module_target(exercise, exercise.baseline()));
  return targets;
}

Result Examiner::try_solution(const fs::path& solution, const std::vector<std::string>& gpus) {
  Result trial = judge_confined(solution, gpus);
  if (!was_refuted(trial)) return trial;
  is_refereed_ = false;
  return judge_confined(solution, gpus);
}

void Examiner::prepare(const fs::path& out, const std::string& tests_digest,
                       const std::optional<GpuModel>& model) {
  std::vector<std::string> targets = targets_for(exercise_);
  for_test_ = for_compiler_ = files_in_sight_of_answers(exercise_);
  for (const std::string& target : targets) for_test_.push_back(course_.build_dir / target);
  for (const char* folder : {"common/harness", "common/sim"}) {
    for_test_.push_back(course_.build_dir / folder);
  }
  targets.emplace_back(kSimulatorTarget);
  std::ranges::move(stand_in_targets(exercise_.libraries), std::back_inserter(targets));
  build_targets(course_, targets);
  if (!gpus_.empty() && exercise_.is_timed) calibrate(out, tests_digest);
  if (gpus_.empty() && exercise_.is_timed && model) {
    model_ = model;
    yardstick_ = yardstick_for(course_, exercise_, {.gpu_model = model});
  }

  const std::vector<fs::path> solutions = solutions_of(course_.root, exercise_);
  // Only a solution can show that an instructor's own test suits the referee.
  is_refereed_ = !solutions.empty() || is_published(course_.root, exercise_);
  for (std::size_t i = 0; !solutions.empty() && i < std::max<std::size_t>(gpus_.size(), 1); ++i) {
    const Result trial =
        try_solution(solutions.front(), gpus_.empty() ? gpus_ : std::vector{gpus_[i]});
    if (trial.status() != Status::passed) {
      throw CourseError(fmt::format(
          "The course's own solution of {} does not pass here, so no answer is judged. Is the GPU "
          "busy, or a limit too low?\n{}",
          exercise_.id, render_verdict(trial, Style(false))));
    }
    if (trial.speed() != nullptr) trial_speeds_[trial.device] = *trial.speed();
  }
}

// An answer shares a process with whatever it is timed against, so no solution may be there.
void Examiner::calibrate(const fs::path& out, const std::string& tests_digest) {
  const std::vector<fs::path> solutions = solutions_of(course_.root, exercise_);
  if (solutions.empty()) {
    gates_ = read_calibration(course_.root, exercise_.id);
    return;
  }
  const std::string key = fmt::format("{}@{}", exercise_.id, tests_digest);
  const Answer solution = compile_answer(course_, exercise_, solutions.front());
  const FileLock turn(out / "calibration.lock");
  for (const std::string& gpu : gpus_) {
    const Result result =
        judge(course_, exercise_, solution,
              {.purpose = Purpose::bench, .environment = {{"CUDA_VISIBLE_DEVICES", gpu}}});
    if (result.was_disturbed()) throw CourseError(kGpuWasBusy);
    const Speed* speed = result.speed();
    if (speed == nullptr || read_calibration(out, key).contains(result.device)) continue;
    store_calibration(out, result.device,
                      {{key,
                        {speed->baseline.ms / speed->plain_reference->ms,
                         speed->baseline.ms / speed->fastest_reference->ms}}});
  }
  gates_ = read_calibration(out, key);
}

Exit Examiner::run_on_gpu(Command command, const std::vector<fs::path>& readable,
                          const std::vector<std::string>& gpus, std::string& gpu_used) const {
  Exit exit;
  pool_.borrow(gpus, [&](const std::string& gpu) {
    command.environment["CUDA_VISIBLE_DEVICES"] = gpu_used = gpu;
    exit = in_gpu_turn(course_, command, [&] { return sandbox_.run(command, readable, true); });
  });
  return exit;
}

Result Examiner::judge_confined(const fs::path& source,
                                const std::vector<std::string>& gpus) const {
  std::vector<fs::path> for_test = for_test_;
  std::vector<fs::path> for_compiler = for_compiler_;
  for (const auto& [path, text] : own_files_beside(source))
    for_compiler.push_back(source.parent_path() / path);
  std::string gpu_used;
  Course confined = course_;
  confined.confinement = [&](const Command& command, Stage stage) {
    if (stage == Stage::gpu) return run_on_gpu(command, for_test, gpus, gpu_used);
    return sandbox_.run(command, stage == Stage::compiler ? for_compiler : for_test, false);
  };
  const Answer answer = compile_answer(confined, exercise_, source);
  for_test.push_back(answer.compilation.folder.path());
  std::optional<Backend> backend = gpus.empty() ? Backend::sim : Backend::gpu;
  // The GPU may be too old for this answer, and the simulator then takes over.
  if (answer.newer_feature && !gpus.empty()) backend.reset();
  Result result = judge_fully(confined, exercise_, answer, backend,
                              {.is_refereed = is_refereed_,
                               .is_built = true,
                               .gates = gates_,
                               .gpu_model = model_,
                               .yardstick = yardstick_});
  judge_open_cases(confined, answer, result);

  if (gpu_used.empty() || result.status() == Status::passed) return result;
  bool works = false;
  pool_.borrow({gpu_used}, [&](const std::string& gpu) { works = gpu_works(course_, gpu); });
  if (!works || result.device.empty()) throw CourseError(fmt::format("GPU {} is lost.", gpu_used));
  return result;
}

// A test stops at the first failure. Partial credit needs the other cases too, so each of them gets
// a process of its own, on the simulator.
void Examiner::judge_open_cases(const Course& confined, const Answer& answer,
                                Result& result) const {
  const Check* failure = result.first_failure();
  if (failure == nullptr || failure->kind == Kind::build || was_stopped(*failure)) return;
  std::map<std::string, Check*> open;
  for (Check& check : result.checks) {
    if (check.message == kEarlierFailure && check.kind != Kind::speed) open[check.name] = &check;
  }
  // Some checks are no cases, but sum up the calls of whichever cases have run.
  std::set<std::string> summaries;
  for (const auto& [name, check] : open) {
    if (summaries.contains(name)) continue;
    Result alone;
    try {
      alone = judge(confined, exercise_, answer,
                    {.backend = Backend::sim,
                     .seed = result.seed,
                     .only_case = name,
                     .is_refereed = is_refereed_,
                     .is_built = true});
    } catch (const CourseError&) {
      continue;  // a case may count on the one that failed
    }
    const Check* cause = alone.first_failure();
    if (cause != nullptr && (cause->name == kConfirmedOutputs || was_stopped(*cause))) return;
    for (const Check& each : alone.checks) {
      if (!open.contains(each.name)) continue;
      summaries.insert(each.name);
      Check& known = *open.at(each.name);
      if (each.status != Status::skipped && known.status != Status::failed) known = each;
    }
  }
}

// Gates and the baseline's time come from the answer's process, and the solution's trial had the
// true ones. The baseline is timed in turns with the answer, so it shows other work on the GPU too.
void Examiner::hold_to_trial(Result& result) const {
  if (result.was_disturbed()) throw CourseError(kGpuWasBusy);
  if (result.doubt_about_time) throw CourseError(*result.doubt_about_time);
  const auto trial = trial_speeds_.find(result.device);
  if (trial == trial_speeds_.end()) return;
  const Speed& quiet = trial->second;
  for (Check& check : result.checks) {
    if (!check.speed || !quiet.required) continue;
    check.speed->required = quiet.required;
    check.speed->gold = quiet.gold;
    if (check.speed->baseline.ms <= kBusySlowdown * quiet.baseline.ms) continue;
    throw CourseError(fmt::format("The GPU was busy: the baseline took {:.3g} ms, and not {:.3g}.",
                                  check.speed->baseline.ms, quiet.baseline.ms));
  }
}

Result Examiner::examine(const fs::path& source) const {
  Result result = judge_confined(source, gpus_);
  hold_to_trial(result);
  const fs::path temporary = fs::temp_directory_path();
  if (result.status() != Status::passed && fs::space(temporary).available < kLeastFreeBytes) {
    throw CourseError(fmt::format("The disk that holds {} is full.", temporary.string()));
  }
  return result;
}

}  // namespace kernelcraft
