#pragma once

// How every report words a grade.

#include <string>

#include "classroom/gradebook.hpp"

namespace kernelcraft::returns {

// At most two decimals, and no zeros at the end.
std::string points_text(double points);

// "final", "missing", "pending", "rerun", "held", "excused" or "kept".
std::string status_of(const Grade& grade);

// The score that stands, ours or the roster's, if any does.
std::optional<double> recorded_score(const Grade& grade);

// Whether the mark's score says anything yet.
bool has_score(const Mark& mark);

// For the instructor: why no import has this grade. Empty if there is no such reason.
std::string why_left_out(const Grade& grade);

// The students who have such a reason, or no id where others have one, each with its reason.
std::vector<std::pair<const Grade*, std::string>> left_out(const Gradebook& gradebook);

// Whether the answer passed, or a person gave it all its points. Gold is not needed.
bool has_passed(const Mark& mark);

// "6 of 10", with what is pending, or "not graded yet".
std::string score_text(const Mark& mark);
std::string score_text(const Assignment& assignment, const Grade& grade);

// In a few words: "passed", "failed correctness: sums long arrays", "not handed in".
std::string outcome_of(const Mark& mark);

// What the student is told, as plain text. Nothing in it is from `for_review`.
std::string feedback_on(const Mark& mark);
std::string feedback_on(const Assignment& assignment, const Grade& grade);

// The measured speedup of a right answer, unless it is beyond belief.
std::optional<double> ranked_speedup(const Mark& mark);

}  // namespace kernelcraft::returns
