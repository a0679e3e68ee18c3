#include <algorithm>
#include <array>

#include "catalog/catalog.hpp"
#include "cli/commands.hpp"
#include "runner/ninja.hpp"
#include "selftest/suites.hpp"
#include "support/error.hpp"

namespace kernelcraft {
namespace {

struct Suite {
  const char* name;
  void (*run)(const SuiteContext&);
  bool is_slow;
};

constexpr std::array<Suite, 11> kSuites{{{"programs", test_programs, false},
                                         {"mistakes", test_mistakes, false},
                                         {"verdicts", test_verdicts, false},
                                         {"mutants", test_mutants, false},
                                         {"demos", test_demos, false},
                                         {"architectures", test_architectures, true},
                                         {"class", test_large_class, true},
                                         {"counters", test_counters, true},
                                         {"peers", test_peers, true},
                                         {"repeats", test_repeats, true},
                                         {"sanitizer", test_under_sanitizer, true}}};

}  // namespace

std::vector<std::string> selftest_suite_names() {
  std::vector<std::string> names(kSuites.size());
  std::ranges::transform(kSuites, names.begin(), &Suite::name);
  return names;
}

int selftest_command(const Context& context, const std::vector<std::string>& ids,
                     const std::vector<std::string>& only, bool full, bool survivors,
                     std::optional<Backend> backend) {
  const bool wants_mutants = only.empty() ? full : std::ranges::count(only, "mutants") > 0;
  if (survivors && !wants_mutants) throw CourseError("--survivors needs --only mutants.");
  const MutantChoice of_all = survivors ? MutantChoice::survivors : MutantChoice::all;
  Tally tally(context.style);
  SuiteContext suite_context{context.course, select_exercises(context.course.root, ids), tally,
                             backend, wants_mutants ? of_all : MutantChoice::sample};
  show("This tests the course itself. It does not check your work: ./course does that.\n");
  if (ids.empty() && only.empty()) {
    suite_context.takes_all_wrong_answers = full;
    build_targets(context.course, {});
    suite_context.compiled = compile_specimens_ahead(suite_context);
  }

  for (const Suite& suite : kSuites) {
    const bool is_about_exercises = suite.run != test_programs && suite.run != test_large_class;
    const bool by_default = (full || !suite.is_slow) && (ids.empty() || is_about_exercises);
    if (only.empty() ? !by_default : std::ranges::find(only, suite.name) == only.end()) continue;
    // The sample is drawn from the whole course.
    if (suite.run == test_mutants && !wants_mutants && !ids.empty()) continue;
    show("\n" + context.style.bold(suite.name) + "\n");
    suite.run(suite_context);
  }
  show("\n" + tally.summary());
  return exit_status(tally.status());
}

}  // namespace kernelcraft
