#pragma once

#include <future>
#include <string>
#include <vector>

#include "judge/catalog/exercise.hpp"
#include "judge/compile/answer.hpp"
#include "judge/course.hpp"
#include "learner/selftest/expectation.hpp"
#include "learner/selftest/tally.hpp"
#include "learner/selftest/time_log.hpp"

namespace kernelcraft {

// Fixed, so that two runs on the same sources agree.
inline constexpr std::uint64_t kSelftestSeed = 1;

enum class MutantChoice {
  sample,     // a few from the whole course
  all,        // as many as each exercise gets
  survivors,  // those that no earlier run has killed or explained
};

struct KnownAnswer {
  const Exercise* exercise;
  Expectation expected;
  std::string name;
  std::optional<Answer> answer{};
};

using AnswerFilter = std::function<bool(const KnownAnswer&)>;

struct SuiteContext {
  const Course& course;
  std::vector<Exercise> exercises;
  Tally& tally;
  std::optional<Backend> backend{};  // for the verdicts; empty: the GPU if there is one
  MutantChoice mutants = MutantChoice::sample;
  bool is_quick = false;  // the suites that would take long try only a part of the answers
  bool takes_resized_answers = false;
  // The answers for the verdicts, if they are being compiled already.
  std::shared_future<std::vector<KnownAnswer>> compiled{};
  std::vector<std::uint64_t> seeds{kSelftestSeed};  // each verdict must hold at all of them
  TimeLog* times = nullptr;                         // for those that the verdicts measure
};

// The unit tests, and the tests of the command line and the launcher.
void test_programs(const SuiteContext& context);

// Adds each case in the TAP output of the tests in Meson's JSON log.
void count_cases(const std::string& meson_log, Tally& tally);

// The edits of each mistakes.toml apply. Writes out the wrong answers that they make.
void test_mistakes(const SuiteContext& context);

// Every solution passes. Every starter and wrong answer fails, for the expected reason.
void test_verdicts(const SuiteContext& context);

// Single mistakes in the right answers fail, or are recorded as equivalent.
void test_mutants(const SuiteContext& context);

// Each demo runs on the solutions.
void test_demos(const SuiteContext& context);

// Starters and solutions compile for other GPUs.
void test_architectures(const SuiteContext& context);

// The simulator's sector and bank counts agree with Nsight Compute's.
void test_counters(const SuiteContext& context);

// The simulator's estimates agree with the times in tests/times.
void test_estimates(const SuiteContext& context);

// A generated class of 200 is graded, killed and resumed, and a small one goes through Slurm.
void test_large_class(const SuiteContext& context);

// Each vendor peer computes what the solution does.
void test_peers(const SuiteContext& context);

// The rungs of the ladders that only `bench` times are right, whatever rules they break.
void test_rungs(const SuiteContext& context);

// clangd understands every starter, and the notebook runs.
void test_editors(const SuiteContext& context);

// Repeating a speed check changes no verdict.
void test_repeats(const SuiteContext& context);

// compute-sanitizer finds nothing in the solutions.
void test_under_sanitizer(const SuiteContext& context);

// Compiles, on all cores, the answers with a known verdict that `is_wanted` picks.
std::vector<KnownAnswer> compile_known_answers(const SuiteContext& context,
                                               const AnswerFilter& is_wanted);

// The same for all of them, while the caller goes on. The test programs leave most cores idle.
std::shared_future<std::vector<KnownAnswer>> compile_known_answers_ahead(
    const SuiteContext& context);

// In one call, so that all cores have work. Unless `is_simulated`, the solutions' modules too.
void build_tests(const Course& course, const std::vector<KnownAnswer>& known_answers,
                 bool is_simulated);

// Adds a skip, and returns true, if there is no GPU.
bool skips_without_gpu(const SuiteContext& context, const char* name);

// Adds a skip, and returns true, if something that the exercise needs cannot be had here.
bool skips_for_lack_of_parts(const SuiteContext& context, const Exercise& exercise);

// A starter that is wrong is never measured. The baseline, or else an answer that is right but
// slow, takes its place.
void replace_wrong_starter(const Course& course, KnownAnswer& known);

// A quick run tries more answers of chapters 1 and 2 than of the others.
bool is_in_first_chapters(const Exercise& exercise);

bool is_solution(const KnownAnswer& known);
bool is_solution_or_starter(const KnownAnswer& known);

}  // namespace kernelcraft
