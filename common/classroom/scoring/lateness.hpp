#pragma once

// When a student's attempts came: in which order, and how late.

#include <optional>
#include <vector>

#include "classroom/roster/enrolment.hpp"

namespace kernelcraft::returns {

struct DatedAttempt {
  const HandIn* attempt;
  long rank;                        // higher for a later one, and the same where nothing tells
  std::optional<double> days_late;  // nothing if the platform's record is missing or unreadable
};

// The earliest first. The order in which they were graded plays no part.
std::vector<DatedAttempt> dated_attempts(const Member& member, const Assignment& assignment);

}  // namespace kernelcraft::returns
