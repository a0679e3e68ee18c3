#pragma once

// What goes out to students and platforms, and what a student sends back.

#include <filesystem>

#include "classroom/assignment.hpp"
#include "judge/course.hpp"

namespace kernelcraft {

enum class PackKind { student, gradescope, prairielearn, github };

// Makes a zip if `out` ends in ".zip", and a folder otherwise. `out` must not exist. Says what it
// withheld, and what the instructor should know.
void pack(const Course& course, const Assignment& assignment, PackKind kind,
          const std::filesystem::path& out);

// Bundles the learner's answers, and checks them. Returns the exit status of the checks: the zip
// is written whatever they say.
int submit(const Course& course, const Assignment& assignment, const std::filesystem::path& zip);

}  // namespace kernelcraft
