#pragma once

// Runs an exercise's Catch2 test cases one at a time, each as one check.

#include <string>
#include <vector>

#include "model/check.hpp"

namespace kernelcraft {

struct TestCase {
  Kind kind;  // from its tag
  std::string name;
  bool is_large;  // tagged [large]: too slow for tools that follow every access
};

// In the order of their declaration.
std::vector<TestCase> declared_cases();

// Throws CourseError if the case throws, or ends without having asserted anything.
Check run_case(const TestCase& test_case);

}  // namespace kernelcraft
