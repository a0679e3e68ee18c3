#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "learner/terminal/style.hpp"
#include "model/check.hpp"

namespace kernelcraft {

struct TestOutcome {
  Status status = Status::failed;
  std::string detail{};
};

// A test that throws a CourseError has failed.
TestOutcome outcome_of(const std::function<TestOutcome()>& test);

// Prints each test's outcome as it comes, and counts them. Several threads may add at once.
class Tally {
 public:
  explicit Tally(Style style, void (*print)(std::string_view) = show)
      : style_(style), print_(print) {}

  void add(const std::string& name, const TestOutcome& tested);

  // The same for a test that may throw CourseError, which then fails that one test alone.
  void attempt(const std::string& name, const std::function<TestOutcome()>& test);

  // Skipped if nothing could be tested.
  Status status() const;

  // Its last line is "N passed, N failed, N skipped".
  std::string summary() const;

 private:
  Style style_;
  void (*print_)(std::string_view);
  std::mutex mutex_;
  std::vector<std::string> failed_;
  int passed_ = 0;
  int skipped_ = 0;
};

}  // namespace kernelcraft
