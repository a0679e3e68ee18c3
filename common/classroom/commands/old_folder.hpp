#pragma once

// A grading folder of the first format has only results/KEY/ID.cu and the reports of its last run.

#include "classroom/assignment.hpp"
#include "classroom/roster/roster.hpp"

namespace kernelcraft::returns {

// Makes submissions of those answers, and standings of those reports. The old verdicts and reports
// are kept in OUT/before-upgrade. Returns false, and does nothing, for any other folder.
bool upgrade_old_folder(const fs::path& out, const Assignment& assignment, const Roster& roster);

}  // namespace kernelcraft::returns
