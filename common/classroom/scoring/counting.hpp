#pragma once

// From a student's attempts to one grade: which answers count, what lateness costs, and whether a
// score is known to be earned.

#include "classroom/gradebook.hpp"
#include "classroom/roster/enrolment.hpp"

namespace kernelcraft::returns {

// The attempts that `enrolment` points to must have their points.
Gradebook count_attempts(const Assignment& assignment, const Enrolment& enrolment,
                         const Adjustments& adjustments);

}  // namespace kernelcraft::returns
