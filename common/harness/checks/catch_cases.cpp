#include "harness/checks/catch_cases.hpp"

#include <fmt/format.h>
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/internal/catch_test_case_registry_impl.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#include <catch2/reporters/catch_reporter_streaming_base.hpp>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

struct CaseLog {
  std::size_t passed_assertions = 0;
  std::vector<std::string> failures;
  std::optional<std::string> skip_reason;
  std::optional<std::string> exception;
};

CaseLog case_log;

// Prints nothing: standard output belongs to the answer, and is no evidence of anything.
class LoggingReporter : public Catch::StreamingReporterBase {
 public:
  explicit LoggingReporter(Catch::ReporterConfig&& config)
      : StreamingReporterBase(std::move(config)) {
    m_preferences.shouldReportAllAssertions = true;
  }

  static std::string getDescription() { return "Hands each verdict to the course's runner"; }

  void assertionEnded(const Catch::AssertionStats& stats) override {
    const Catch::AssertionResult& result = stats.assertionResult;
    const std::string message(result.getMessage());
    if (result.getResultType() == Catch::ResultWas::ExplicitSkip) {
      case_log.skip_reason = message;
    } else if (result.getResultType() == Catch::ResultWas::ThrewException) {
      // A SKIP within the argument of an assertion is reported a second time, as an exception.
      if (!case_log.skip_reason) case_log.exception = message;
    } else if (result.isOk()) {
      ++case_log.passed_assertions;
    } else {
      // The messages are those of INFO and FAIL. The expression of a matcher is its fault.
      std::vector<std::string> lines;
      lines.reserve(stats.infoMessages.size() + 1);
      for (const Catch::MessageInfo& info : stats.infoMessages) lines.push_back(info.message);
      if (result.hasExpression()) lines.emplace_back(trim(result.getExpandedExpression()));
      case_log.failures.push_back(join(lines, "\n"));
    }
  }
};

CATCH_REGISTER_REPORTER("kernelcraft", LoggingReporter)

// Catch2 allows one session in a process.
Catch::Session& catch_session(const std::string& filter) {
  static Catch::Session session;
  Catch::ConfigData config;
  config.runOrder = Catch::TestRunOrder::Declared;
  config.reporterSpecifications.push_back(*Catch::parseReporterSpec("kernelcraft"));
  config.testsOrTags = {filter};
  session.useConfigData(config);
  return session;
}

std::string filter_for(const std::string& name) {
  std::string filter;
  for (const char letter : name) {
    if (contains("\\,[]~\"", std::string(1, letter))) filter += '\\';
    filter += letter;
  }
  return filter;
}

}  // namespace

std::vector<TestCase> declared_cases() {
  std::vector<TestCase> cases;
  for (const auto& handle : Catch::getAllTestCasesSorted(catch_session("*").config())) {
    const Catch::TestCaseInfo& info = handle.getTestCaseInfo();
    std::optional<Kind> kind;
    bool is_large = false;
    for (const Catch::Tag& tag : info.tags) {
      const std::string text(tag.original);
      if (!kind) kind = kind_named(text);
      is_large |= text == "large";
    }
    if (!kind) {
      throw CourseError(fmt::format(
          "The test case \"{}\" needs one of the tags [build], [correctness], [safety], "
          "[efficiency] and [speed].",
          info.name));
    }
    cases.push_back({*kind, info.name, is_large});
  }
  return cases;
}

Check run_case(const TestCase& test_case) {
  case_log = {};
  catch_session(filter_for(test_case.name)).run();
  if (case_log.exception) throw CourseError(*case_log.exception);

  Check check{test_case.kind, test_case.name, Status::passed};
  if (!case_log.failures.empty()) {
    check.status = Status::failed;
    check.message = case_log.failures.front();
  } else if (case_log.skip_reason) {
    check.status = Status::skipped;
    check.message = *case_log.skip_reason;
  } else if (case_log.passed_assertions == 0) {
    throw CourseError(fmt::format("The test case \"{}\" asserted nothing.", test_case.name));
  }
  return check;
}

}  // namespace kernelcraft
