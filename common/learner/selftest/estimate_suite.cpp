// Sets the simulator's estimates beside the times that a GPU has measured for the known answers.

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/terminal.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/run/backends.hpp"
#include "judge/run/estimate.hpp"
#include "judge/run/gpu_models.hpp"
#include "learner/selftest/suites.hpp"

namespace kernelcraft {
namespace {

constexpr double kMostMedianError = 0.25;

struct Measured {
  double ms, baseline_ms;

  double speedup() const { return baseline_ms / ms; }
};

using Times = std::map<std::string, Measured>;

Times read_times(const fs::path& file) try {
  Times times;
  const Json document = parse_stored_json(read_file(file));
  for (const auto& [answer, problems] : document.at("answers").items()) {
    const Json& first = problems.at(0);
    times[answer] = {first.at("ms"), first.at("baseline_ms")};
  }
  return times;
} catch (const Json::exception& error) {
  throw CourseError(
      fmt::format("{} holds no times: {}", shown(file), without_error_code(error.what())));
}

class Comparison {
 public:
  Comparison(const SuiteContext& context, GpuModel model, const Times& times)
      : context_(context),
        times_(times),
        model_(std::move(model)),
        held_out_(read_file(context.course.root / "tests/times/held-out.txt")) {}

  TestOutcome of(const KnownAnswer& known) {
    const Measured& measured = times_.at(known.name);
    const std::optional<double> required = gate_on_the_gpu(*known.exercise);
    const Judging judging{.backend = Backend::sim, .is_built = true, .gpu_model = model_};
    Result result{.exercise = known.exercise->id,
                  .source = known.expected.source,
                  .backend = Backend::sim,
                  .checks = {{Kind::speed, "speed"}}};
    add_estimate(context_.course, *known.exercise, *known.answer, judging, result);
    const Check check = result.checks.front();
    const std::string figures =
        check.estimate ? describe(known, *check.estimate, measured) : check.message;
    const bool fails = check.status == Status::failed;
    if (fails && (!required || measured.speedup() >= *required))
      return {Status::failed, "It passes on the GPU, but fails by estimate. " + figures};
    if (!fails && required && measured.speedup() <= *required / 2 &&
        judge_fully(context_.course, *known.exercise, *known.answer, Backend::sim, judging)
                .status() != Status::failed) {
      return {Status::failed, "It reaches only half of its gate, but passes. " + figures};
    }
    return {check.estimate ? Status::passed : Status::skipped, figures};
  }

  void add_summaries() {
    for (const bool is_held_out : {false, true}) {
      std::vector<double>& errors = errors_[is_held_out];
      if (errors.empty()) continue;
      std::ranges::sort(errors);
      const auto at = [&](std::size_t percent) {
        return 100 * errors[(errors.size() - 1) * percent / 100];
      };
      context_.tally.add(
          fmt::format("{}, exercises {}", model_.name,
                      is_held_out ? "held out" : "that guided the model"),
          {errors[errors.size() / 2] <= kMostMedianError ? Status::passed : Status::failed,
           fmt::format(
               "errors of {} speedups: a quarter within {:.0f}%, half within {:.0f}%, three "
               "quarters within {:.0f}%, nine tenths within {:.0f}%, all within {:.0f}%",
               errors.size(), at(25), at(50), at(75), at(90), at(100))});
    }
  }

 private:
  std::optional<double> gate_on_the_gpu(const Exercise& exercise) const {
    const fs::path& root = context_.course.root;
    const auto plain = times_.find(solutions_of(root, exercise).at(0).lexically_relative(root));
    if (plain == times_.end()) throw CourseError("The time of the plain solution is missing.");
    Plan plan;
    plan.min_speedup = exercise.min_speedup;
    const double speedup = plain->second.speedup();
    return choose_gate(plan, model_.name, ReferenceSpeedups{speedup, speedup}).required;
  }

  std::string describe(const KnownAnswer& known, const Estimate& estimate,
                       const Measured& measured) {
    // The baseline's own speedup is 1 whatever the model says.
    if (!estimate.is_partial() && known.expected.source != known.exercise->baseline()) {
      const std::scoped_lock lock(mutex_);
      errors_[contains(held_out_, "\n" + known.exercise->id + "\n")].push_back(
          std::abs(estimate.speedup() / measured.speedup() - 1));
    }
    return fmt::format("estimated / measured: {}{}x / {}x; {} / {} ms; baseline {} / {} ms; {}",
                       estimate.is_partial() ? "at most " : "", figure(estimate.speedup()),
                       figure(measured.speedup()), figure(estimate.answer.ms), figure(measured.ms),
                       figure(estimate.baseline_ms), figure(measured.baseline_ms),
                       describe_bound(estimate.answer));
  }

  const SuiteContext& context_;
  const Times& times_;
  const GpuModel model_;
  const std::string held_out_;
  std::mutex mutex_;
  std::map<bool, std::vector<double>> errors_;
};

void compare_all(const SuiteContext& context, const fs::path& times_file, const GpuModel& model) {
  const Times times = read_times(times_file);
  const std::vector<KnownAnswer> known_answers = compile_known_answers(
      context, [&](const KnownAnswer& known) { return times.contains(known.name); });
  build_tests(context.course, known_answers, false);
  Comparison comparison(context, model, times);
  // The answers of one exercise go in turn, since the first finds the baseline's time for all.
  parallel_for(context.exercises.size(), [&](std::size_t index) {
    for (const KnownAnswer& known : known_answers) {
      if (known.exercise != &context.exercises[index]) continue;
      context.tally.attempt(known.name, [&] { return comparison.of(known); });
    }
  });
  comparison.add_summaries();
}

}  // namespace

void test_estimates(const SuiteContext& context) {
  const fs::path& root = context.course.root;
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(root / "tests/times")) {
    if (entry.path().extension() == ".json") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  SuiteContext with_resized = context;
  with_resized.takes_resized_answers = true;
  // A quick run takes every answer of the first two chapters.
  if (std::exchange(with_resized.is_quick, false)) {
    std::erase_if(with_resized.exercises, std::not_fn(is_in_first_chapters));
  }
  for (const fs::path& file : files)
    compare_all(with_resized, file, load_gpu_model(root, file.stem()).value());
}

}  // namespace kernelcraft
