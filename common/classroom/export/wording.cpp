#include "classroom/export/wording.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "base/text.hpp"
#include "learner/terminal/verdict.hpp"

namespace kernelcraft::returns {
namespace {

std::string out_of(double score, double possible, double waiting) {
  const std::string text = fmt::format("{} of {}", points_text(score), points_text(possible));
  return waiting == 0 ? text : fmt::format("{}, and {} pending", text, points_text(waiting));
}

std::string breakdown_of(const Mark& mark) {
  if (mark.overridden) return "The instructor has set this score.";
  std::vector<std::string> parts;
  const auto add = [&](const char* name, double Points::* part) {
    if (mark.possible.*part == 0) return;
    parts.push_back(fmt::format(
        "{} {}", name, out_of(mark.earned.*part, mark.possible.*part, mark.pending.*part)));
  };
  add("correctness", &Points::correctness);
  add("speed", &Points::speed);
  add("gold", &Points::gold);
  return parts.empty() ? "It carries no points." : fmt::format("Points: {}.", join(parts, "; "));
}

// With the student's own name for the file, and a command that works in the student's copy.
std::string verdict_on(const Mark& mark) {
  Result result = *mark.result;
  result.source = std::filesystem::path(mark.submitted_as).filename();
  if (result.source.empty()) result.source = mark.exercise + ".cu";
  result.repeat_command = fmt::format("./course check {} --seed {}", mark.exercise, result.seed);
  return render_verdict(result, Style(false));
}

}  // namespace

std::string points_text(double points) { return fmt::format("{}", std::round(points * 100) / 100); }

std::string status_of(const Grade& grade) {
  if (grade.is_excused) return "excused";
  if (!grade.in_roster.empty()) return "kept";
  if (grade.is_held()) return "held";
  if (grade.needs_rerun()) return "rerun";
  if (!grade.is_final()) return "pending";
  const bool is_missing = std::ranges::all_of(grade.marks, [](const Mark& mark) {
    return mark.state == Mark::State::missing && !mark.overridden;
  });
  return is_missing && !grade.overridden ? "missing" : "final";
}

std::optional<double> recorded_score(const Grade& grade) {
  if (!grade.in_roster.empty()) return grade.roster_points;
  return grade.has_score() ? std::optional(grade.score()) : std::nullopt;
}

bool has_score(const Mark& mark) { return !mark.needs_rerun() && !mark.is_held(); }

std::string why_left_out(const Grade& grade) {
  if (!grade.not_enrolled.empty()) return "is not on the roster. " + grade.not_enrolled;
  if (!grade.in_roster.empty()) {
    return fmt::format(
        "has {} in the roster already, which is left alone{}.", grade.in_roster,
        grade.has_score() ? ". Here the score would be " + points_text(grade.score()) : "");
  }
  if (grade.is_excused) return grade.student.canvas_id.empty() ? "is excused." : "";
  if (grade.is_held()) {
    const auto mark = std::ranges::find_if(grade.marks, &Mark::is_held);
    return "is held back. " + (mark == grade.marks.end() ? grade.doubt : mark->doubt);
  }
  if (grade.needs_rerun()) return "waits for a rerun.";
  return grade.is_final() ? "" : "has points that are pending.";
}

std::vector<std::pair<const Grade*, std::string>> left_out(const Gradebook& gradebook) {
  const auto has_id = [](const Grade& grade) {
    return !grade.student.canvas_id.empty() || !grade.student.moodle_id.empty();
  };
  const bool has_imports = std::ranges::any_of(gradebook.grades, has_id);
  std::vector<std::pair<const Grade*, std::string>> all;
  for (const Grade& grade : gradebook.grades) {
    std::string reason = why_left_out(grade);
    if (reason.empty() && has_imports && !has_id(grade)) reason = "has no id of the platform's.";
    if (!reason.empty()) all.emplace_back(&grade, reason);
  }
  return all;
}

bool has_passed(const Mark& mark) {
  if (mark.overridden) return *mark.overridden >= mark.possible.total();
  return mark.state == Mark::State::graded && mark.result->status() == Status::passed;
}

std::string score_text(const Mark& mark) {
  if (!has_score(mark)) return "not graded yet";
  return out_of(mark.score(), mark.possible.total(), mark.waiting());
}

std::string score_text(const Assignment& assignment, const Grade& grade) {
  if (grade.is_excused) return "excused";
  if (!grade.has_score()) return "not graded yet";
  return out_of(grade.score(), assignment.possible(), grade.waiting());
}

std::string outcome_of(const Mark& mark) {
  if (mark.state == Mark::State::missing) return mark.is_held() ? "not found" : "not handed in";
  if (mark.state == Mark::State::rerun) return "waits for a rerun";
  if (const Check* failure = mark.result->first_failure()) {
    return fmt::format("failed {}: {}", name_of(failure->kind), failure->name);
  }
  if (mark.result->status() == Status::skipped) return "could not be run";
  return mark.result->earns_gold() ? "passed, with gold" : "passed";
}

std::string feedback_on(const Mark& mark) {
  const bool is_graded = mark.state == Mark::State::graded;
  std::vector<std::string> lines;
  if (!is_graded) lines.push_back(fmt::format("No verdict: {}.", outcome_of(mark)));
  if (is_graded || mark.overridden) lines.push_back(breakdown_of(mark));
  if (!mark.overridden) lines.insert(lines.end(), mark.working.begin(), mark.working.end());
  if (!mark.submitted_as.empty()) lines.push_back("File: " + mark.submitted_as);
  if (!mark.note.empty()) lines.push_back(mark.note);
  if (is_graded) lines.push_back("\n" + verdict_on(mark));
  return join(lines, "\n");
}

std::string feedback_on(const Assignment& assignment, const Grade& grade) {
  std::vector<std::string> lines{fmt::format("Score: {}.", score_text(assignment, grade))};
  if (grade.is_held()) {
    lines.emplace_back("The instructor must look at this before it has a score.");
    lines.insert(lines.end(), grade.unopened.begin(), grade.unopened.end());
  } else if (grade.needs_rerun()) {
    lines.emplace_back("Grading did not finish, through no fault of yours, and must be run again.");
  } else if (grade.waiting() > 0) {
    lines.emplace_back("Pending points are neither earned nor lost yet.");
  }
  if (!grade.note.empty()) lines.push_back(grade.note);
  for (std::size_t i = 0; i < grade.attempts.size(); ++i)
    lines.push_back(fmt::format("Attempt {}: {}.", i + 1, grade.attempts[i]));
  return join(lines, "\n");
}

std::optional<double> ranked_speedup(const Mark& mark) {
  if (mark.state != Mark::State::graded || mark.result->status() != Status::passed)
    return std::nullopt;
  const Speed* speed = mark.result->speed();
  if (speed == nullptr || speed->implausible) return std::nullopt;
  return speed->speedup();
}

}  // namespace kernelcraft::returns
