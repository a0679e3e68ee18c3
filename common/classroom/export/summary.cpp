#include "classroom/export/summary.hpp"

#include <fmt/format.h>

#include "base/terminal.hpp"
#include "classroom/export/escape.hpp"
#include "classroom/export/wording.hpp"

namespace kernelcraft::returns {
namespace {

constexpr std::size_t kMostFeedbackBytes = 16'000;

std::string summary_of_one(const Assignment& assignment, const Grade& grade) {
  std::string text = markdown(feedback_on(assignment, grade)) + "\n";
  for (const Mark& mark : grade.marks) {
    // No text can close an indented block, as it could a fenced one.
    text += fmt::format("\n## {}: {}\n\n{}", mark.exercise, score_text(mark),
                        indented(shortened(feedback_on(mark), kMostFeedbackBytes), 4));
  }
  return text;
}

std::string summary_of_class(const Gradebook& gradebook) {
  std::string text = "| Student | Score |";
  std::string rule = "|---|---|";
  for (const AssignedExercise& assigned : gradebook.assignment.exercises) {
    text += fmt::format(" {} |", assigned.exercise.id);
    rule += "---|";
  }
  text += "\n" + rule + "\n";
  for (const Grade& grade : gradebook.grades) {
    text += fmt::format("| {} | {} |", markdown(name_with_id(grade.student)),
                        score_text(gradebook.assignment, grade));
    for (const Mark& mark : grade.marks) text += fmt::format(" {} |", score_text(mark));
    text += "\n";
  }
  return text;
}

}  // namespace

std::string summary_markdown(const Gradebook& gradebook) {
  return fmt::format("# {}\n\n{}", markdown(gradebook.assignment.title),
                     gradebook.grades.size() == 1
                         ? summary_of_one(gradebook.assignment, gradebook.grades[0])
                         : summary_of_class(gradebook));
}

}  // namespace kernelcraft::returns
