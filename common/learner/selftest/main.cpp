// ./course selftest. It is a program of its own, so that a first verdict need not build it.

#include <unistd.h>

#include <algorithm>
#include <array>

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/program.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/run/gpu_probe.hpp"
#include "judge/run/judge.hpp"
#include "learner/commands/commands.hpp"
#include "learner/selftest/suites.hpp"

namespace kernelcraft {
namespace {

struct Suite {
  const char* name;
  void (*run)(const SuiteContext&);
  bool is_slow;
};

constexpr std::array<Suite, 14> kSuites{{{"programs", test_programs, false},
                                         {"mistakes", test_mistakes, false},
                                         {"verdicts", test_verdicts, false},
                                         {"mutants", test_mutants, false},
                                         {"demos", test_demos, false},
                                         {"architectures", test_architectures, true},
                                         {"class", test_large_class, true},
                                         {"counters", test_counters, true},
                                         {"editors", test_editors, true},
                                         {"estimates", test_estimates, false},
                                         {"peers", test_peers, true},
                                         {"repeats", test_repeats, true},
                                         {"rungs", test_rungs, true},
                                         {"sanitizer", test_under_sanitizer, true}}};

struct Options {
  std::vector<std::string> ids;
  std::vector<std::string> only;
  bool full = false;
  bool survivors = false;
  std::size_t fresh_seeds = 0;
  std::optional<Backend> backend;
  std::string times_file;
};

int run_suites(const Course& course, const Options& options) {
  const auto& [ids, only, full, survivors, fresh_seeds, backend, times_file] = options;
  const Style style = Style::for_descriptor(STDOUT_FILENO);
  const bool wants_mutants = only.empty() ? full : std::ranges::count(only, "mutants") > 0;
  if (survivors && !wants_mutants) throw CourseError("--survivors needs --only mutants.");
  const MutantChoice of_all = survivors ? MutantChoice::survivors : MutantChoice::all;
  Tally tally(style);
  SuiteContext context{course, select_exercises(course.root, ids), tally, backend,
                       wants_mutants ? of_all : MutantChoice::sample};
  constexpr std::size_t kSeedsOfFullRun = 3;
  if (fresh_seeds > 0 || full) {
    context.seeds.resize(fresh_seeds > 0 ? fresh_seeds : kSeedsOfFullRun);
    std::ranges::generate(context.seeds, fresh_seed);
  }
  TimeLog times(times_file);
  if (!times_file.empty()) {
    if (backend == Backend::sim || probe_gpu(course))
      throw CourseError("--times needs a GPU, since only a GPU measures.");
    context.times = &times;
    context.takes_resized_answers = true;
  }
  show("This tests the course itself. It does not check your work: ./course does that.\n");
  for (const std::string& id : ids.empty() ? exercise_ids(course.root) : ids) {
    if (std::ranges::count(context.exercises, id, &Exercise::id) == 0)
      tally.add(id, {Status::failed, "Its manifest cannot be read."});
  }
  if (ids.empty() && only.empty()) {
    context.is_quick = !full;
    build_targets(course, {}, Showing::always);
    context.compiled = compile_known_answers_ahead(context);
  }

  for (const Suite& suite : kSuites) {
    const bool is_about_exercises =
        suite.run != test_programs && suite.run != test_large_class && suite.run != test_editors;
    const bool by_default = (full || !suite.is_slow) && (ids.empty() || is_about_exercises);
    if (only.empty() ? !by_default : std::ranges::find(only, suite.name) == only.end()) continue;
    // The sample is drawn from the whole course.
    if (suite.run == test_mutants && !wants_mutants && !ids.empty()) continue;
    if (suite.run == test_estimates && only.empty() && !full && !ids.empty()) continue;
    show("\n" + style.bold(suite.name) + "\n");
    suite.run(context);
  }
  show("\n" + tally.summary());
  return exit_status(tally.status());
}

int dispatch(const std::vector<std::string>& words) {
  std::vector<std::string> suites(kSuites.size());
  std::ranges::transform(kSuites, suites.begin(), &Suite::name);
  Options options;
  std::string backend;
  CLI::App app("Test the course itself, not your work", "./course");
  CLI::App& command = *app.add_subcommand("selftest", app.get_description());
  app.require_subcommand(1);
  command.add_option("ID", options.ids, "Test only these exercises");
  command.add_option("--backend", backend, "Where kernels run. Left out: the GPU if there is one")
      ->check(CLI::IsMember({"gpu", "sim"}));
  command.add_flag("--full", options.full, "Add the slow suites");
  command.add_flag("--survivors", options.survivors,
                   "Judge only the mutants that are not yet settled");
  command.add_option("--seeds", options.fresh_seeds, "Judge each answer at this many fresh seeds")
      ->check(CLI::Range(1, 1000));
  command.add_option("--times", options.times_file, "Write the times of the verdicts to this file");
  command.add_option("--only", options.only, "Run only these suites")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(suites));
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw CourseError(std::string(error.what()) + "\n--help explains the command.");
  }
  if (!backend.empty()) options.backend = backend == "sim" ? Backend::sim : Backend::gpu;
  return run_suites(Course::of_this_program(), options);
}

}  // namespace
}  // namespace kernelcraft

// NOLINTNEXTLINE(bugprone-exception-escape): only reporting an error could throw
int main(int argc, char** argv) {
  return kernelcraft::run_as_program(
      [&] { return kernelcraft::dispatch({argv + 1, argv + argc}); });
}
