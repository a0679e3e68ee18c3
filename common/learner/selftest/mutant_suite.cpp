// Tests the tests: each single mistake in a right answer must fail, or be known to be harmless.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/run/simulator.hpp"
#include "learner/selftest/mutant_report.hpp"
#include "learner/selftest/suites.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kMostPerExercise = 20;
constexpr std::size_t kSampleSize = 8;

struct Trial {
  const Exercise* exercise;
  Mutant mutant;
  std::optional<std::string> why_equivalent{};
};

using Judges = std::map<const Exercise*, MutantJudge>;

// The rest keep their order.
void keep_best_ranked(std::vector<Trial>& trials, std::size_t count, const std::string& salt) {
  if (trials.size() <= count) return;
  const auto rank = [&](const Trial& each) {
    return rank_of(each.mutant, salt + each.exercise->id);
  };
  std::vector<std::uint64_t> ranks(trials.size());
  std::ranges::transform(trials, ranks.begin(), rank);
  std::ranges::sort(ranks);
  std::erase_if(trials, [&](const Trial& each) { return rank(each) >= ranks[count]; });
}

// A record may name a mutant that is not chosen, so that a new answer does not outdate it.
std::vector<Trial> trials_for(const SuiteContext& context, const Exercise& exercise) {
  const fs::path& root = context.course.root;
  std::map<std::string, std::string> records;
  for (const auto& [label, why] : read_mistakes(root, exercise).equivalent) records[label] = why;
  std::vector<Trial> trials;
  std::vector<std::string> labels;
  for (Mutant& mutant : mutants_of(root, exercise)) {
    Trial& trial = trials.emplace_back(Trial{&exercise, std::move(mutant)});
    labels.push_back(trial.mutant.label);
    if (auto record = records.extract(labels.back())) trial.why_equivalent = record.mapped();
  }
  for (const auto& [label, why] : records) {
    std::string advice =
        shown(mistakes_file(root, exercise)) + " calls it equivalent, but there is no such mutant.";
    if (!labels.empty()) advice += " The nearest is " + toml_quoted(nearest(label, labels)) + ".";
    context.tally.add(fmt::format("{}: {}", exercise.id, label), {Status::failed, advice});
  }
  keep_best_ranked(trials, kMostPerExercise, "");
  return trials;
}

std::vector<Trial> chosen_trials(const SuiteContext& context) {
  const bool is_sample = context.mutants == MutantChoice::sample;
  std::vector<Trial> trials;
  for (const Exercise& exercise : context.exercises) {
    if (is_sample && !exercise.tree.empty()) continue;
    try {
      const std::vector<Trial> own = trials_for(context, exercise);
      if (own.empty() && !is_sample) {
        context.tally.add(exercise.id, {Status::skipped, "No operator applies to its answers."});
      }
      trials.insert(trials.end(), own.begin(), own.end());
    } catch (const CourseError& error) {
      context.tally.add(exercise.id, {Status::failed, error.what()});
    }
  }
  if (is_sample) keep_best_ranked(trials, kSampleSize, "sample");
  return trials;
}

// Takes out the trials of exercises that cannot be built here.
Judges prepare_judges(const SuiteContext& context, std::vector<Trial>& trials) {
  std::set<const Exercise*> exercises;
  for (const Trial& trial : trials) exercises.insert(trial.exercise);
  std::erase_if(exercises, [&](auto* each) { return skips_for_lack_of_parts(context, *each); });
  std::erase_if(trials, [&](const Trial& each) { return !exercises.contains(each.exercise); });

  std::vector<std::string> targets{kSimulatorTarget};
  for (const Exercise* exercise : exercises) {
    targets.push_back(test_target(*exercise));
    std::ranges::move(stand_in_targets(exercise->libraries), std::back_inserter(targets));
    if (exercise->is_timed) targets.push_back(module_target(*exercise, exercise->baseline()));
  }
  build_targets(context.course, targets);
  Judges judges;
  for (const Exercise* exercise : exercises) {
    judges.try_emplace(exercise, context.course, *exercise, context.backend.value_or(Backend::sim));
  }
  return judges;
}

void keep_survivors(std::vector<Trial>& trials, const Judges& judges) {
  const std::size_t settled = std::erase_if(trials, [&](const Trial& trial) {
    const std::optional<Fate> fate = judges.at(trial.exercise).last_fate(trial.mutant);
    if (!fate || fate == Fate::undecided) return false;
    const bool was_killed = fate == Fate::killed || fate == Fate::too_slow;
    return trial.why_equivalent ? !was_killed : fate != Fate::passed;
  });
  show(fmt::format("  Left out: {} that an earlier run settled.\n", counted(settled, "mutant")));
}

// Takes out the trials whose base does not pass.
std::map<fs::path, Outcome> judge_bases(const SuiteContext& context, std::vector<Trial>& trials,
                                        const Judges& judges) {
  std::map<fs::path, Outcome> outcomes;
  std::vector<const Trial*> firsts;
  for (const Trial& trial : trials) {
    if (outcomes.try_emplace(trial.mutant.base.source).second) firsts.push_back(&trial);
  }
  parallel_for(firsts.size(), [&](std::size_t i) {
    const Base& base = firsts[i]->mutant.base;
    context.tally.attempt(
        base.source.lexically_relative(context.course.root), [&]() -> TestOutcome {
          Outcome& outcome = outcomes.at(base.source);
          outcome = judges.at(firsts[i]->exercise).judge_base(base);
          if (outcome.fate == Fate::passed) return {Status::passed, "passes unchanged"};
          return {outcome.fate == Fate::undecided ? Status::skipped : Status::failed,
                  "It does not pass unchanged, so its mutants were not judged. " + outcome.detail};
        });
  });
  std::erase_if(trials, [&](const Trial& trial) {
    return outcomes.at(trial.mutant.base.source).fate != Fate::passed;
  });
  return outcomes;
}

}  // namespace

void test_mutants(const SuiteContext& context) {
  if (context.backend == Backend::gpu && skips_without_gpu(context, "mutants")) return;
  std::vector<Trial> trials = chosen_trials(context);
  const Judges judges = prepare_judges(context, trials);
  if (context.mutants == MutantChoice::survivors) keep_survivors(trials, judges);
  const std::map<fs::path, Outcome> bases = judge_bases(context, trials, judges);

  MutantCounts counts;
  parallel_for(trials.size(), [&](std::size_t i) {
    const Trial& trial = trials[i];
    const Mutant& mutant = trial.mutant;
    const MutantJudge& judge = judges.at(trial.exercise);
    const std::string name = fmt::format(
        "{}:{}: {}", mutant.base.source.lexically_relative(context.course.root).string(),
        mutant.line, mutant.name());
    const std::string repeat =
        fmt::format("./course check {} --backend {} --seed {} --file {}", trial.exercise->id,
                    name_of(context.backend.value_or(Backend::sim)), kMutantSeed,
                    shell_quote(shown(judge.write_out(mutant))));
    Outcome outcome;
    TestOutcome tested;
    try {
      outcome = judge.judge(mutant, bases.at(mutant.base.source));
      tested = test_outcome_for(mutant, outcome, trial.why_equivalent);
    } catch (const CourseError& error) {
      tested = {Status::failed, error.what()};
    }
    if (tested.status == Status::failed) tested.detail += "\nTo repeat it: " + repeat;
    counts.add(mutant, outcome.fate, trial.why_equivalent.has_value());
    context.tally.add(name, tested);
  });
  if (trials.empty()) return;
  show(fmt::format("\n{}\n  Their sources are in {}.\n", counts.table(),
                   shown(context.course.build_dir / "mutants")));
}

}  // namespace kernelcraft
