#include "grading/examiner.hpp"

#include <fmt/format.h>

#include "catalog/catalog.hpp"
#include "grading/exercise_files.hpp"
#include "report/verdict.hpp"
#include "runner/backends.hpp"
#include "runner/calibration.hpp"
#include "runner/ninja.hpp"
#include "runner/simulator.hpp"
#include "support/error.hpp"

namespace kernelcraft {
namespace {

constexpr double kBusySlowdown = 1.3;
constexpr std::uintmax_t kLeastFreeBytes = 64 << 20;

}  // namespace

Examiner::Examiner(const Course& course, const Exercise& exercise, const Sandbox& sandbox,
                   GpuPool& pool, std::vector<std::string> gpus)
    : course_(course),
      exercise_(exercise),
      sandbox_(sandbox),
      pool_(pool),
      gpus_(std::move(gpus)) {}

void Examiner::prepare(const fs::path& out, const std::string& tests_digest) {
  std::vector<std::string> targets{test_target(exercise_)};
  if (exercise_.is_timed) targets.push_back(module_target(exercise_, exercise_.baseline()));
  for_test_ = for_compiler_ = files_in_sight_of_answers(exercise_);
  for (const std::string& target : targets) for_test_.push_back(course_.build_dir / target);
  for (const char* folder : {"common/harness", "common/sim"}) {
    for_test_.push_back(course_.build_dir / folder);
  }
  targets.emplace_back(kSimulatorTarget);
  build_targets(course_, targets);
  if (!gpus_.empty() && exercise_.is_timed) calibrate(out, tests_digest);

  const std::vector<fs::path> solutions = solutions_of(course_.root, exercise_);
  for (std::size_t i = 0; !solutions.empty() && i < std::max<std::size_t>(gpus_.size(), 1); ++i) {
    const Result trial =
        judge_confined(solutions.front(), gpus_.empty() ? gpus_ : std::vector{gpus_[i]});
    if (trial.status() != Status::passed) {
      throw CourseError(fmt::format(
          "The course's own solution of {} does not pass here, so no answer is judged. Is the GPU "
          "busy, or a limit too low?\n{}",
          exercise_.id, render_verdict(trial, Style(false))));
    }
    if (trial.speed() != nullptr) quiet_baseline_ms_[trial.device] = trial.speed()->baseline.ms;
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
    exit = sandbox_.run(command, readable, true);
  });
  return exit;
}

Result Examiner::judge_confined(const fs::path& source,
                                const std::vector<std::string>& gpus) const {
  std::vector<fs::path> for_test = for_test_;
  std::string gpu_used;
  Course confined = course_;
  confined.confinement = [&](const Command& command, Stage stage) {
    if (stage == Stage::gpu) return run_on_gpu(command, for_test, gpus, gpu_used);
    return sandbox_.run(command, stage == Stage::compiler ? for_compiler_ : for_test, false);
  };
  const Answer answer = compile_answer(confined, exercise_, source);
  for_test.push_back(answer.compilation.folder.path());
  std::optional<Backend> backend = gpus.empty() ? Backend::sim : Backend::gpu;
  // The GPU may be too old for this answer, and the simulator then takes over.
  if (answer.newer_feature && !gpus.empty()) backend.reset();
  const Result result =
      judge_fully(confined, exercise_, answer, backend, {.is_built = true, .gates = gates_});

  if (gpu_used.empty() || result.status() == Status::passed) return result;
  bool works = false;
  pool_.borrow({gpu_used}, [&](const std::string& gpu) { works = gpu_works(course_, gpu); });
  if (!works || result.device.empty()) throw CourseError(fmt::format("GPU {} is lost.", gpu_used));
  return result;
}

// The baseline is timed in turns with the answer, so it shows whether the GPU had other work.
void Examiner::require_steady_gpu(const Result& result) const {
  const auto quiet = quiet_baseline_ms_.find(result.device);
  if (!result.was_gated() || quiet == quiet_baseline_ms_.end()) return;
  const double ms = result.speed()->baseline.ms;
  if (ms <= kBusySlowdown * quiet->second) return;
  throw CourseError(fmt::format("The GPU was busy: the baseline took {:.3g} ms, and not {:.3g}.",
                                ms, quiet->second));
}

Result Examiner::examine(const fs::path& source) const {
  Result result = judge_confined(source, gpus_);
  require_steady_gpu(result);
  const fs::path temporary = fs::temp_directory_path();
  if (result.status() != Status::passed && fs::space(temporary).available < kLeastFreeBytes) {
    throw CourseError(fmt::format("The disk that holds {} is full.", temporary.string()));
  }
  return result;
}

}  // namespace kernelcraft
