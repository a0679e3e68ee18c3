#pragma once

// JUnit XML, with a suite for each student and a test case for each exercise.

#include <string>

#include "classroom/gradebook.hpp"

namespace kernelcraft::returns {

std::string student_junit(const Assignment& assignment, const Grade& grade);
std::string class_junit(const Gradebook& gradebook);

}  // namespace kernelcraft::returns
