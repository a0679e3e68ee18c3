#pragma once

// Gives each student one identity, and all that was handed in under any of its labels.

#include <vector>

#include "classroom/gradebook.hpp"
#include "classroom/intake/submissions.hpp"
#include "classroom/roster/roster.hpp"
#include "classroom/scoring/adjustments.hpp"

namespace kernelcraft::returns {

// Something that was handed in, and may be a student's without our knowing.
struct Unclaimed {
  const HandIn* attempt;
  std::string problem;
};

struct Member {
  Student student;
  const Enrolled* row = nullptr;  // of the roster
  std::vector<const HandIn*> attempts{};
  std::vector<Unclaimed> unclaimed{};
  Adjustment adjustment{};
  std::string not_enrolled{};  // see Grade
};

struct Enrolment {
  std::vector<Member> members;  // by name
  std::vector<std::string> strays;
};

// It points into its arguments. Throws CourseError unless each name in the adjustments fits exactly
// one student, and no two entries the same.
Enrolment enrol(const Assignment& assignment, const std::vector<HandIn>& attempts,
                const Roster& roster, const Adjustments& adjustments);

// A Moodle worksheet says how late the submissions are that were downloaded with it.
void note_lateness(std::vector<Submission>& batch, const Assignment& assignment,
                   const Roster& roster);

}  // namespace kernelcraft::returns
