#include "harness/checks/choice.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/session.hpp"

namespace kernelcraft {
namespace {

struct SizeSearch {
  std::vector<std::string> passed_over;
  bool was_found = false;
  Fault fault;
};

std::optional<SizeSearch> size_search;

}  // namespace

std::vector<TestCase> chosen_cases() {
  const std::string& wanted = session().plan.only_case;
  std::vector<TestCase> all = declared_cases();
  if (wanted.empty()) return all;
  std::vector<TestCase> fitting;
  for (const TestCase& each : all) {
    if (each.name == wanted) return {each};
    if (contains(each.name, wanted)) fitting.push_back(each);
  }
  if (fitting.size() == 1) return fitting;

  std::string message = fitting.empty()
                            ? fmt::format("The test has no case \"{}\". Its cases are:", wanted)
                            : fmt::format("Several cases have \"{}\" in their names:", wanted);
  for (const TestCase& each : fitting.empty() ? all : fitting) message += "\n  " + each.name;
  throw CourseError(message);
}

bool is_passed_over(const Problem& problem) {
  const auto without_spaces = [](const std::string& shape) { return replace_all(shape, " ", ""); };
  if (!size_search || without_spaces(problem.shape()) == without_spaces(session().plan.only_size))
    return false;
  std::vector<std::string>& others = size_search->passed_over;
  if (std::ranges::count(others, problem.shape()) == 0) others.push_back(problem.shape());
  return true;
}

void note_outcome(const Fault& fault) {
  if (!size_search) return;
  size_search->was_found = true;
  if (!size_search->fault) size_search->fault = fault;
}

Check run_at_chosen_size(const TestCase& test_case, const std::function<Check()>& run) {
  const std::string& wanted = session().plan.only_size;
  if (wanted.empty()) return run();
  if (test_case.kind != Kind::correctness) {
    throw CourseError(
        fmt::format("The case \"{}\" runs only as a whole. Leave out --size.", test_case.name));
  }

  size_search.emplace();
  Check check = run();
  const SizeSearch search = *std::exchange(size_search, std::nullopt);
  if (check.status == Status::skipped) return check;
  // What else the case asserts may rest on the calls that were left out, so it does not count.
  if (search.was_found && !search.fault) return {check.kind, check.name, Status::passed};
  if (search.was_found) return check;
  if (check.status == Status::failed || search.passed_over.empty()) return run();
  throw CourseError(fmt::format("With this seed, the case \"{}\" has no size \"{}\". It has:\n  {}",
                                test_case.name, wanted, join(search.passed_over, "\n  ")));
}

}  // namespace kernelcraft
