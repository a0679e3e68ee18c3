#pragma once

// Narrows a run to the one test case that its plan names, and to one of that case's sizes.

#include <functional>
#include <vector>

#include "harness/checks/catch_cases.hpp"
#include "harness/problem.hpp"

namespace kernelcraft {

// The case with the plan's name, or with a name that holds it. All of them, if the plan has none.
// Throws CourseError, which lists the cases, unless exactly one fits.
std::vector<TestCase> chosen_cases();

// Whether answer_to() is to leave out this problem, because another size was chosen.
bool is_passed_over(const Problem& problem);

// Tells what answer_to() made of a problem that was not passed over.
void note_outcome(const Fault& fault);

// Runs a case by `run`, for the chosen size alone. Throws CourseError if it has no such size.
Check run_at_chosen_size(const TestCase& test_case, const std::function<Check()>& run);

}  // namespace kernelcraft
