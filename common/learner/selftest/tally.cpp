#include "learner/selftest/tally.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernelcraft {

TestOutcome outcome_of(const std::function<TestOutcome()>& test) try {
  return test();
} catch (const CourseError& error) {
  return {Status::failed, error.what()};
}

void Tally::add(const std::string& name, const TestOutcome& tested) {
  const std::scoped_lock lock(mutex_);
  const std::string line = fmt::format("  {}  {}", style_.mark(tested.status), name);
  if (tested.status == Status::failed) {
    failed_.push_back(name);
    print_(line + "\n" + indented(printable(tested.detail), 8));
    return;
  }
  ++(tested.status == Status::passed ? passed_ : skipped_);
  print_(line + (tested.detail.empty() ? "" : "  " + style_.dim(tested.detail)) + "\n");
}

void Tally::attempt(const std::string& name, const std::function<TestOutcome()>& test) {
  add(name, outcome_of(test));
}

Status Tally::status() const {
  if (!failed_.empty()) return Status::failed;
  return passed_ > 0 ? Status::passed : Status::skipped;
}

std::string Tally::summary() const {
  std::string text;
  for (const std::string& name : failed_) text += fmt::format("Failed: {}\n", name);
  return text +
         fmt::format("{} passed, {} failed, {} skipped\n", passed_, failed_.size(), skipped_);
}

}  // namespace kernelcraft
