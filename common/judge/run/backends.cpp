#include "judge/run/backends.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/run/estimate.hpp"
#include "judge/run/gpu_probe.hpp"
#include "judge/run/transcript.hpp"

namespace kernelcraft {
namespace {

Check unfinished(const std::string& why) {
  return {.kind = Kind::safety,
          .name = kSimulatedSafety,
          .message = "The simulator could not finish. " + why,
          .needs_review = true};
}

// An answer that cannot be loaded, hangs or kills its process would do the same again.
bool is_worth_simulating(const TestRun& on_gpu) {
  const Check* failure = on_gpu.result.first_failure();
  return on_gpu.exit.succeeded() && (failure == nullptr || failure->kind != Kind::build);
}

// Only a GPU's gate needs them, so it pays to look for a GPU first.
bool would_build_solutions(const Course& course, const Exercise& exercise) {
  return !course.is_built && exercise.is_timed &&
         std::ranges::any_of(solutions_of(course.root, exercise), [&](const fs::path& solution) {
           return !fs::exists(course.build_dir / module_target(exercise, solution));
         });
}

// The simulator sees races that a GPU lets pass, and a leak fills its small memory sooner.
bool binds_on_a_gpu(const Check& simulated) {
  return simulated.name == kSimulatedSafety || simulated.name == kFreesItsMemory;
}

// Some rules can only be seen on the simulator, and their cases skip themselves on a GPU. So does a
// problem that does not fit in its memory.
void settle_skipped_check(Result& on_gpu, const Check& simulated) {
  if (simulated.status == Status::skipped && !simulated.needs_review) return;
  for (Check& own : on_gpu.checks) {
    const bool is_open = own.status == Status::skipped && own.message != kEarlierFailure;
    if (is_open && own.kind == simulated.kind && own.name == simulated.name) own = simulated;
  }
}

// A GPU can hide a mistake that a smaller one would show, or that depends on where memory lies.
// Running out of time on the simulator proves nothing.
void add_hidden_mistake(Result& on_gpu, const Result& simulated) {
  const auto mistake = std::ranges::find_if(simulated.checks, [](const Check& check) {
    return check.status == Status::failed &&
           (check.kind == Kind::correctness || check.kind == Kind::safety);
  });
  if (mistake == simulated.checks.end() || on_gpu.shows_a_mistake()) return;
  if (contains(mistake->message, kDidNotFinish))
    return on_gpu.set_check(unfinished(mistake->message));
  Check check = *mistake;
  check.message +=
      "\nThis showed only on the simulator, which acts as a GPU with few SMs and has other "
      "addresses. An answer must be right on any GPU.";
  on_gpu.set_check(std::move(check));
}

Result judge_on_backends(const Course& course, const Exercise& exercise, const Answer& answer,
                         std::optional<Backend> backend, Judging judging) {
  const auto run_on = [&](Backend chosen) {
    judging.backend = chosen;
    return run_test(course, exercise, answer, judging);
  };
  if (backend == Backend::sim) return run_on(Backend::sim).result;

  const auto simulate_because = [&](const std::string& no_gpu) {
    Result simulated = run_on(Backend::sim).result;
    simulated.why_no_gpu = no_gpu;
    return simulated;
  };
  if (!backend && answer.can_run() && would_build_solutions(course, exercise)) {
    if (const std::optional<std::string> reason = why_no_gpu(course))
      return simulate_because(*reason);
  }

  TestRun on_gpu = run_on(Backend::gpu);
  Result& result = on_gpu.result;
  if (!answer.can_run()) return result;
  if (result.device.empty()) return backend ? result : simulate_because(result.why_no_gpu);

  if (!is_worth_simulating(on_gpu)) return result;
  judging.finishes_long_blocks = std::ranges::any_of(result.checks, [](const Check& check) {
    return check.kind == Kind::correctness && check.status == Status::skipped;
  });
  // The simulator repeats most checks, and its counts may turn out to be only advice.
  if (judging.on_check) {
    judging.on_check = [tell = judging.on_check](const Check& check) {
      if (binds_on_a_gpu(check)) tell(check);
    };
  }
  try {
    add_simulated_checks(result,
                         judging.simulated ? *judging.simulated : run_on(Backend::sim).result);
  } catch (const CourseError& error) {
    add_simulated_checks(
        result,
        {.exercise = exercise.id, .source = answer.source, .checks = {unfinished(error.what())}});
  }
  return result;
}

}  // namespace

void add_simulated_checks(Result& on_gpu, const Result& simulated) {
  const bool was_gated = on_gpu.was_gated() || on_gpu.was_disturbed();
  const bool had_failed = on_gpu.first_failure() != nullptr;
  for (Check check : simulated.checks) {
    if (check.kind == Kind::build || check.kind == Kind::correctness) {
      settle_skipped_check(on_gpu, check);
    }
    if (check.kind != Kind::efficiency && !binds_on_a_gpu(check)) continue;
    if (was_gated) turn_to_advice(check);
    on_gpu.checks.push_back(std::move(check));
  }
  add_hidden_mistake(on_gpu, simulated);
  std::ranges::stable_sort(on_gpu.checks, {}, &Check::kind);
  if (!had_failed && on_gpu.first_failure() != nullptr) {
    on_gpu.failed_call = simulated.failed_call;
    on_gpu.output = simulated.output;
  }
  // The counts are the simulator's, but the wrong outputs are those that the verdict speaks of.
  on_gpu.observation.problem = simulated.observation.problem;
  on_gpu.observation.lines = simulated.observation.lines;
}

Result judge_fully(const Course& course, const Exercise& exercise, const Answer& answer,
                   std::optional<Backend> backend, const Judging& judging) {
  Result result = judge_on_backends(course, exercise, answer, backend, judging);
  add_estimate(course, exercise, answer, judging, result);
  return result;
}

}  // namespace kernelcraft
