#include <sys/resource.h>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "catalog/published.hpp"
#include "report/activity.hpp"
#include "runner/backends.hpp"
#include "runner/ninja.hpp"
#include "runner/simulator.hpp"
#include "runner/tools.hpp"
#include "selftest/mistakes.hpp"
#include "selftest/suites.hpp"
#include "support/error.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace kernelcraft {
namespace {

bool rests_on_time(const Specimen& specimen) {
  const Kind fails = specimen.expected.fails.value_or(Kind::speed);
  return specimen.exercise->is_timed && (fails == Kind::speed || fails == Kind::efficiency);
}

// In one call, so that all cores have work.
void build_tests(const Course& course, const std::vector<Specimen>& specimens, bool is_simulated) {
  std::set<std::string> targets{kSimulatorTarget};
  for (const Specimen& specimen : specimens) {
    const Exercise& exercise = *specimen.exercise;
    targets.insert(test_target(exercise));
    if (!exercise.is_timed) continue;
    targets.insert(module_target(exercise, exercise.baseline()));
    if (!is_simulated && is_solution(specimen)) {
      targets.insert(module_target(exercise, specimen.expected.source));
    }
  }
  build_targets(course, {targets.begin(), targets.end()});
}

void simulate_ahead(const Course& course, const Specimen& specimen, Judging& judging) try {
  judging.simulated = judge(course, *specimen.exercise, *specimen.answer,
                            {.backend = Backend::sim, .seed = judging.seed, .is_built = true});
} catch (const CourseError&) {
  judging.simulated.reset();  // it is met again, and reported, when the answer's turn comes
}

// The first and the last, which is the newest.
void keep_two_wrong_answers(std::vector<Expectation>& answers, const Exercise& exercise) {
  const auto is_wrong = [&](const Expectation& each) {
    return each.fails && each.source != exercise.starter();
  };
  const auto count = std::ranges::count_if(answers, is_wrong);
  std::ptrdiff_t seen = 0;
  std::erase_if(answers, [&](const Expectation& each) {
    return is_wrong(each) && ++seen > 1 && seen < count;
  });
}

bool is_any(const Specimen&) { return true; }

std::vector<Specimen> list_specimens(const SuiteContext& context,
                                     bool (*is_wanted)(const Specimen&)) {
  const fs::path& root = context.course.root;
  std::vector<Specimen> specimens;
  for (const Exercise& exercise : context.exercises) {
    if (skips_for_lack_of_parts(context, exercise)) continue;
    std::vector<Expectation> answers = expectations_for(root, exercise);
    if (!context.takes_all_wrong_answers) keep_two_wrong_answers(answers, exercise);
    for (const Expectation& expected : answers) {
      Specimen specimen{&exercise, expected, expected.source.lexically_relative(root)};
      if (is_wanted(specimen)) specimens.push_back(std::move(specimen));
    }
  }
  return specimens;
}

void compile(const Course& course, Specimen& specimen) {
  // An edit may leave a variable of its base unused.
  CompileOptions options;
  if (!specimen.expected.text) options.extra_flags = course.werror_flags;
  const fs::path file = file_of(course, *specimen.exercise, specimen.expected);
  specimen.answer = compile_answer(course, *specimen.exercise, file, options);
}

}  // namespace

bool skips_for_lack_of_parts(const SuiteContext& context, const Exercise& exercise) {
  for (const auto& parts : {exercise.libraries, exercise.programs}) {
    for (const std::string& part : parts) {
      const std::optional<std::string> failure = obtain(context.course, part);
      if (!failure) continue;
      context.tally.add(exercise.id, {Status::skipped, *failure});
      return true;
    }
  }
  return false;
}

std::vector<Specimen> compile_specimens(const SuiteContext& context,
                                        bool (*is_wanted)(const Specimen&)) {
  std::vector<Specimen> specimens = list_specimens(context, is_wanted);
  Activity activity(fmt::format("Compiling {} answers", specimens.size()));
  std::mutex mutex;
  std::size_t done = 0;
  parallel_for(specimens.size(), [&](std::size_t i) {
    compile(context.course, specimens[i]);
    const std::scoped_lock lock(mutex);
    activity.update(fmt::format("{} done", ++done));
  });
  return specimens;
}

std::shared_future<std::vector<Specimen>> compile_specimens_ahead(const SuiteContext& context) {
  const auto compile_all = [&course = context.course](std::vector<Specimen> specimens) {
    // Some programs have time limits, so they go first. On Linux this holds for this thread, and
    // for those that it starts.
    constexpr int kLowestPriority = 19;
    setpriority(PRIO_PROCESS, 0, kLowestPriority);
    parallel_for(specimens.size(), [&](std::size_t i) { compile(course, specimens[i]); });
    return specimens;
  };
  return std::async(std::launch::async, compile_all, list_specimens(context, is_any));
}

bool is_solution(const Specimen& specimen) {
  return specimen.name.starts_with((specimen.exercise->tree / "solutions/").string());
}

bool is_solution_or_starter(const Specimen& specimen) {
  return is_solution(specimen) || specimen.expected.source == specimen.exercise->starter();
}

bool skips_without_gpu(const SuiteContext& context, const char* name) {
  const std::optional<std::string> reason = probe_gpu(context.course);
  if (reason) context.tally.add(name, {Status::skipped, *reason});
  return reason.has_value();
}

void replace_wrong_starter(const Course& course, Specimen& specimen) {
  if (!specimen.expected.fails || specimen.expected.fails == Kind::speed) return;
  const Exercise& exercise = *specimen.exercise;
  Expectation slow{exercise.baseline()};
  for (const Expectation& other : expectations_for(course.root, exercise)) {
    if (slow.source == exercise.starter() && other.fails == Kind::speed) slow = other;
  }
  specimen.expected = {slow.source, Kind::speed};
  specimen.name = slow.source.lexically_relative(course.root);
  // A baseline may be right and slow just because it breaks the exercise's rule.
  specimen.answer = compile_without_rules(course, exercise, file_of(course, exercise, slow));
}

void test_mistakes(const SuiteContext& context) {
  for (const Exercise& exercise : context.exercises) {
    if (!fs::exists(mistakes_file(context.course.root, exercise))) continue;
    context.tally.attempt(exercise.id, [&] {
      std::vector<fs::path> files;
      for (const Expectation& expected : expectations_for(context.course.root, exercise)) {
        if (expected.text) files.push_back(file_of(context.course, exercise, expected));
      }
      if (files.empty()) return Finding{Status::passed};
      return Finding{Status::passed, fmt::format("{} in {}", counted(files.size(), "wrong answer"),
                                                 shown(files.front().parent_path()))};
    });
  }
}

void test_verdicts(const SuiteContext& context) {
  const Course& course = context.course;
  std::vector<Specimen> compiled_now;
  if (!context.compiled.valid()) compiled_now = compile_specimens(context, is_any);
  const std::vector<Specimen>& specimens =
      context.compiled.valid() ? context.compiled.get() : compiled_now;
  const bool is_simulated =
      context.backend ? context.backend == Backend::sim : probe_gpu(course).has_value();
  if (is_simulated) show("  On the simulator, which measures no time.\n");

  build_tests(course, specimens, is_simulated);
  std::vector<Judging> judgings(specimens.size());
  const auto test = [&](std::size_t i) {
    const Specimen& specimen = specimens[i];
    judgings[i].is_built = true;
    judgings[i].all_sizes = is_simulated && specimen.expected.needs_all_sizes;
    // As in grading, where the referee must never turn on a right answer.
    judgings[i].is_refereed =
        is_solution(specimen) && is_published(course.root, *specimen.exercise);
    context.tally.attempt(specimen.name, [&] {
      const Result result = judge_fully(course, *specimen.exercise, *specimen.answer,
                                        is_simulated ? Backend::sim : context.backend, judgings[i]);
      const Finding finding = compare(result, specimen.expected);
      if (finding.status != Status::passed || !result.doubt_about_time) return finding;
      return Finding{Status::failed, *result.doubt_about_time};
    });
  };
  if (is_simulated) return parallel_for(specimens.size(), test);

  // The simulator's part needs no GPU, so it comes first, on all cores.
  parallel_for(specimens.size(), [&](std::size_t i) {
    if (rests_on_time(specimens[i])) simulate_ahead(course, specimens[i], judgings[i]);
  });
  // A few at once, which even a small GPU can hold, unless the verdict rests on a time.
  constexpr std::size_t kSharers = 4;
  const auto test_untimed = [&](std::size_t i) {
    if (!rests_on_time(specimens[i])) test(i);
  };
  parallel_for(specimens.size(), test_untimed, kSharers);
  for (std::size_t i = 0; i < specimens.size(); ++i) {
    if (rests_on_time(specimens[i])) test(i);
  }
}

}  // namespace kernelcraft
