#include <algorithm>
#include <array>

#include "catalog/catalog.hpp"
#include "cli/commands.hpp"
#include "runner/ninja.hpp"
#include "selftest/suites.hpp"

namespace kernelcraft {
namespace {

struct Suite {
  const char* name;
  void (*run)(const SuiteContext&);
  bool is_slow;
};

constexpr std::array<Suite, 10> kSuites{{{"programs", test_programs, false},
                                         {"mistakes", test_mistakes, false},
                                         {"verdicts", test_verdicts, false},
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
                     const std::vector<std::string>& only, bool full,
                     std::optional<Backend> backend) {
  Tally tally(context.style);
  const SuiteContext suite_context{context.course, select_exercises(context.course.root, ids),
                                   tally, backend};
  show("This tests the course itself. It does not check your work: ./course does that.\n");
  if (ids.empty() && only.empty()) build_targets(context.course, {});

  for (const Suite& suite : kSuites) {
    const bool is_about_exercises = suite.run != test_programs && suite.run != test_large_class;
    const bool by_default = (full || !suite.is_slow) && (ids.empty() || is_about_exercises);
    if (only.empty() ? !by_default : std::ranges::find(only, suite.name) == only.end()) continue;
    show("\n" + context.style.bold(suite.name) + "\n");
    suite.run(suite_context);
  }
  show("\n" + tally.summary());
  return exit_status(tally.status());
}

}  // namespace kernelcraft
