#include <sys/resource.h>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/catalog/published.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/run/backends.hpp"
#include "judge/run/gpu_probe.hpp"
#include "judge/run/gpu_turn.hpp"
#include "judge/run/simulator.hpp"
#include "learner/selftest/mistakes.hpp"
#include "learner/selftest/resized.hpp"
#include "learner/selftest/suites.hpp"

namespace kernelcraft {
namespace {

bool rests_on_time(const KnownAnswer& known) {
  const Kind fails = known.expected.fails.value_or(Kind::speed);
  return known.exercise->is_timed && (fails == Kind::speed || fails == Kind::efficiency);
}

void simulate_ahead(const Course& course, const KnownAnswer& known, Judging& judging) try {
  judging.simulated = judge(course, *known.exercise, *known.answer,
                            {.backend = Backend::sim, .seed = judging.seed, .is_built = true});
} catch (const CourseError&) {
  judging.simulated.reset();  // it is met again, and reported, when the answer's turn comes
}

// A quick run keeps the solutions, the starter and the newest wrong answer.
void thin_out(std::vector<Expectation>& answers, const fs::path& root, const Exercise& exercise) {
  if (answers.empty()) return;
  std::vector<fs::path> kept = solutions_of(root, exercise);
  kept.insert(kept.end(), {exercise.starter(), answers.back().source});
  std::erase_if(answers, [&](const Expectation& each) {
    if (!each.fails && is_in_first_chapters(exercise)) return false;
    return std::ranges::count(kept, each.source) == 0;
  });
}

// Most baselines are starters, which are among the known answers and need not be compiled again.
// Empty if Meson has to build it.
fs::path compiled_baseline(const std::vector<KnownAnswer>& known_answers,
                           const Exercise& exercise) {
  const auto found = std::ranges::find_if(known_answers, [&](const KnownAnswer& known) {
    return known.exercise == &exercise && known.expected.source == exercise.baseline();
  });
  const bool is_usable = found != known_answers.end() && found->answer->can_run();
  return is_usable ? found->answer->compilation.output() : fs::path();
}

bool is_any(const KnownAnswer&) { return true; }

// Wrong answers quote the solutions, so an edit to a solution can make them unreadable. Each
// suite that asks for them counts a failure, and still judges the right answers.
std::vector<Expectation> readable_expectations(const SuiteContext& context,
                                               const Exercise& exercise) try {
  return expectations_for(context.course.root, exercise);
} catch (const CourseError& error) {
  context.tally.add("wrong answers of " + exercise.id, {Status::failed, error.what()});
  std::vector<Expectation> right;
  for (const Base& base : right_answers_of(context.course.root, exercise)) {
    right.push_back({base.source});
  }
  return right;
}

std::vector<KnownAnswer> list_known_answers(const SuiteContext& context,
                                            const AnswerFilter& is_wanted) {
  const fs::path& root = context.course.root;
  std::vector<KnownAnswer> known_answers;
  for (const Exercise& exercise : context.exercises) {
    if (skips_for_lack_of_parts(context, exercise)) continue;
    std::vector<Expectation> answers = readable_expectations(context, exercise);
    if (context.is_quick) thin_out(answers, root, exercise);
    if (context.takes_resized_answers)
      std::ranges::move(resized_answers(root, exercise), std::back_inserter(answers));
    for (const Expectation& expected : answers) {
      KnownAnswer known{&exercise, expected, expected.source.lexically_relative(root)};
      if (is_wanted(known)) known_answers.push_back(std::move(known));
    }
  }
  return known_answers;
}

void compile(const Course& course, KnownAnswer& known) {
  // An edit may leave a variable of its base unused.
  CompileOptions options{.is_cached = true};
  if (!known.expected.text) options.extra_flags = course.werror_flags;
  const fs::path file = file_of(course, *known.exercise, known.expected);
  known.answer = compile_answer(course, *known.exercise, file, options);
}

TestOutcome judge_known(const SuiteContext& context, const KnownAnswer& known,
                        std::optional<Backend> backend, const Judging& judging) {
  return outcome_of([&]() -> TestOutcome {
    const Result result =
        judge_fully(context.course, *known.exercise, *known.answer, backend, judging);
    if (context.times && !result.shows_a_mistake()) context.times->add(known.name, result);
    TestOutcome tested = compare(result, known.expected);
    if (tested.status != Status::passed || !result.doubt_about_time) return tested;
    return {Status::failed, *result.doubt_about_time};
  });
}

void judge_on_gpu(const SuiteContext& context, const std::vector<KnownAnswer>& known_answers,
                  std::vector<Judging>& judgings) {
  // The simulator's part needs no GPU, so it comes first, on all cores.
  parallel_for(known_answers.size(), [&](std::size_t i) {
    if (rests_on_time(known_answers[i]))
      simulate_ahead(context.course, known_answers[i], judgings[i]);
  });

  // Answers whose verdict rests on no time share their turns at the GPU, which others may be
  // waiting for.
  constexpr std::size_t kAnswersInTurn = 120;
  constexpr std::size_t kSharers = 6;
  std::vector<TestOutcome> outcomes(known_answers.size());
  const auto share_gpu = [&](std::size_t i) {
    const KnownAnswer& known = known_answers[i];
    if (rests_on_time(known)) return;
    Judging judging = judgings[i];
    judging.has_gpu_turn = true;
    outcomes[i] = judge_known(context, known, context.backend, judging);
    if (outcomes[i].status == Status::passed) context.tally.add(known.name, outcomes[i]);
  };
  for (std::size_t first = 0; first < known_answers.size(); first += kAnswersInTurn) {
    const std::size_t count = std::min(kAnswersInTurn, known_answers.size() - first);
    in_gpu_turn(context.course, {}, [&] {
      parallel_for(count, [&](std::size_t i) { share_gpu(first + i); }, kSharers);
      return Exit{};
    });
  }

  // The others have it to themselves. So does one that may have run out of memory or time above.
  for (std::size_t i = 0; i < known_answers.size(); ++i) {
    if (outcomes[i].status == Status::passed) continue;
    const KnownAnswer& known = known_answers[i];
    context.tally.add(known.name, judge_known(context, known, context.backend, judgings[i]));
  }
}

void judge_at_seed(const SuiteContext& context, const std::vector<KnownAnswer>& known_answers,
                   bool is_simulated, std::uint64_t seed) {
  std::vector<Judging> judgings;
  for (const KnownAnswer& known : known_answers) {
    Judging& judging = judgings.emplace_back(Judging{.seed = seed, .is_built = true});
    if (is_simulated) judging.baseline_module = compiled_baseline(known_answers, *known.exercise);
    judging.all_sizes = is_simulated && known.expected.needs_all_sizes;
    // As in grading, where the referee must never turn on a right answer.
    judging.is_refereed = is_solution(known) && is_published(context.course.root, *known.exercise);
  }
  if (!is_simulated) return judge_on_gpu(context, known_answers, judgings);
  parallel_for(known_answers.size(), [&](std::size_t i) {
    const KnownAnswer& known = known_answers[i];
    context.tally.add(known.name, judge_known(context, known, Backend::sim, judgings[i]));
  });
}

}  // namespace

void build_tests(const Course& course, const std::vector<KnownAnswer>& known_answers,
                 bool is_simulated) {
  std::set<std::string> targets{kSimulatorTarget};
  if (!is_simulated) targets.insert("gpu-probe");
  for (const KnownAnswer& known : known_answers) {
    const Exercise& exercise = *known.exercise;
    targets.insert(test_target(exercise));
    for (const std::string& each : stand_in_targets(exercise.libraries)) targets.insert(each);
    if (!exercise.is_timed) continue;
    if (!is_simulated || compiled_baseline(known_answers, exercise).empty())
      targets.insert(module_target(exercise, exercise.baseline()));
    if (!is_simulated && is_solution(known)) {
      targets.insert(module_target(exercise, known.expected.source));
    }
  }
  build_targets(course, {targets.begin(), targets.end()});
}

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

std::vector<KnownAnswer> compile_known_answers(const SuiteContext& context,
                                               const AnswerFilter& is_wanted) {
  std::vector<KnownAnswer> known_answers = list_known_answers(context, is_wanted);
  Activity activity(fmt::format("Compiling {} answers", known_answers.size()));
  std::mutex mutex;
  std::size_t done = 0;
  parallel_for(known_answers.size(), [&](std::size_t i) {
    compile(context.course, known_answers[i]);
    const std::scoped_lock lock(mutex);
    activity.update(fmt::format("{} done", ++done));
  });
  return known_answers;
}

std::shared_future<std::vector<KnownAnswer>> compile_known_answers_ahead(
    const SuiteContext& context) {
  const auto compile_all = [&course = context.course](std::vector<KnownAnswer> known_answers) {
    // Some programs have time limits, so they go first. On Linux this holds for this thread, and
    // for those that it starts.
    constexpr int kLowestPriority = 19;
    setpriority(PRIO_PROCESS, 0, kLowestPriority);
    parallel_for(known_answers.size(), [&](std::size_t i) { compile(course, known_answers[i]); });
    return known_answers;
  };
  return std::async(std::launch::async, compile_all, list_known_answers(context, is_any));
}

bool is_in_first_chapters(const Exercise& exercise) { return exercise.chapter < "03"; }

bool is_solution(const KnownAnswer& known) {
  return !known.expected.is_resized &&
         known.name.starts_with((known.exercise->tree / "solutions/").string());
}

bool is_solution_or_starter(const KnownAnswer& known) {
  return is_solution(known) || known.expected.source == known.exercise->starter();
}

bool skips_without_gpu(const SuiteContext& context, const char* name) {
  const std::optional<std::string> reason = probe_gpu(context.course);
  if (reason) context.tally.add(name, {Status::skipped, *reason});
  return reason.has_value();
}

void replace_wrong_starter(const Course& course, KnownAnswer& known) {
  if (!known.expected.fails || known.expected.fails == Kind::speed) return;
  const Exercise& exercise = *known.exercise;
  Expectation slow{exercise.baseline()};
  for (const Expectation& other : expectations_for(course.root, exercise)) {
    if (slow.source == exercise.starter() && other.fails == Kind::speed) slow = other;
  }
  known.expected = {slow.source, Kind::speed};
  known.name = slow.source.lexically_relative(course.root);
  // A baseline may be right and slow just because it breaks the exercise's rule.
  known.answer = compile_without_rules(course, exercise, file_of(course, exercise, slow));
}

void test_mistakes(const SuiteContext& context) {
  for (const Exercise& exercise : context.exercises) {
    if (!fs::exists(mistakes_file(context.course.root, exercise))) continue;
    context.tally.attempt(exercise.id, [&] {
      std::vector<fs::path> files;
      for (const Expectation& expected : expectations_for(context.course.root, exercise)) {
        if (expected.text) files.push_back(file_of(context.course, exercise, expected));
      }
      if (files.empty()) return TestOutcome{Status::passed};
      return TestOutcome{Status::passed,
                         fmt::format("{} in {}", counted(files.size(), "wrong answer"),
                                     shown(files.front().parent_path()))};
    });
  }
}

void test_verdicts(const SuiteContext& context) {
  const Course& course = context.course;
  std::vector<KnownAnswer> compiled_now;
  if (!context.compiled.valid()) compiled_now = compile_known_answers(context, is_any);
  const std::vector<KnownAnswer>& known_answers =
      context.compiled.valid() ? context.compiled.get() : compiled_now;
  const bool is_simulated =
      context.backend ? context.backend == Backend::sim : probe_gpu(course).has_value();
  if (is_simulated) show("  On the simulator, which measures no time.\n");

  build_tests(course, known_answers, is_simulated);
  for (const std::uint64_t seed : context.seeds) {
    show(fmt::format("  With seed {}.\n", seed));
    judge_at_seed(context, known_answers, is_simulated, seed);
  }
}

}  // namespace kernelcraft
