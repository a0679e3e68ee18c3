// Has Meson run the test programs, and counts their cases one by one.

#include <utility>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "judge/compile/ninja.hpp"
#include "learner/selftest/suites.hpp"

namespace kernelcraft {
namespace {

void run_meson_tests(const SuiteContext& context, const std::vector<std::string>& selection) {
  const Course& course = context.course;
  build_targets(course, {"test-programs"});
  const fs::path log = course.build_dir / "meson-logs/selftest.json";
  fs::remove(log);
  Activity activity("Running the test programs");
  activity.update("");
  Command command{.arguments = {course.meson, "test", "--no-rebuild", "--logbase=selftest"},
                  .directory = course.build_dir,
                  .on_output = [&](std::string_view text) {
                    if (!trim(text).empty()) activity.update(split_lines(trim(text)).back());
                  }};
  command.arguments.insert(command.arguments.end(), selection.begin(), selection.end());
  const Exit exit = run(command);
  Activity::clear_line();
  if (!fs::exists(log)) throw CourseError("Meson ran no tests.\n" + exit.output);
  count_cases(read_file(log), context.tally);
}

}  // namespace

void count_cases(const std::string& meson_log, Tally& tally) {
  for (const std::string_view record : split_lines(meson_log)) {
    const Json test = parse_json(record);
    const std::string name = test.at("name");
    const std::string program = name.substr(name.find_last_of(" :") + 1);
    const std::string tap = test.value("stdout", "");
    std::string log = test.value("stderr", tap);  // shown once, under the first failure
    std::size_t cases = 0;
    bool has_failure = false;
    for (const std::string_view line : split_lines(tap)) {
      const bool failed = line.starts_with("not ok ");
      if (!failed && !line.starts_with("ok ")) continue;
      const Status unless_failed = contains(line, "# SKIP") ? Status::skipped : Status::passed;
      tally.add(fmt::format("{}: {}", program, trim(line.substr(line.find('-') + 1))),
                {failed ? Status::failed : unless_failed, failed ? std::exchange(log, "") : ""});
      ++cases;
      has_failure |= failed;
    }
    const std::string result = test.at("result");
    if (cases > 0 && (result == "OK" || result == "SKIP" || has_failure)) continue;
    tally.add(program + ": runs to its end",
              {Status::failed,
               fmt::format("Meson says {}, after {}.\n{}", result, counted(cases, "case"), log)});
  }
}

void test_programs(const SuiteContext& context) { run_meson_tests(context, {"--suite=programs"}); }

// It is a benchmark to Meson, so that `meson test` leaves it out.
void test_large_class(const SuiteContext& context) {
  run_meson_tests(context, {"--benchmark", "--suite=class"});
}

void test_editors(const SuiteContext& context) {
  run_meson_tests(context, {"--benchmark", "--suite=editors"});
}

}  // namespace kernelcraft
