#include "classroom/export/spreadsheets.hpp"

#include "classroom/export/escape.hpp"
#include "classroom/export/wording.hpp"

namespace kernelcraft::returns {

std::string grades_csv(const Gradebook& gradebook) {
  std::vector<std::string> cells{"student", "score",  "max_score", "pending",
                                 "penalty", "status", "review",    "key"};
  for (const AssignedExercise& assigned : gradebook.assignment.exercises)
    cells.push_back(assigned.exercise.id);
  cells.insert(cells.end(), {"id", "section", "days_late"});
  std::string text = csv_row(cells);
  for (const Grade& grade : gradebook.grades) {
    const std::optional<double> score = recorded_score(grade);
    cells = {grade.student.name,
             score ? points_text(*score) : "",
             points_text(gradebook.assignment.possible()),
             points_text(grade.waiting()),
             points_text(grade.penalty),
             status_of(grade),
             grade.needs_review() ? "yes" : "",
             grade.student.key};
    for (const Mark& mark : grade.marks)
      cells.push_back(has_score(mark) ? points_text(mark.score()) : "");
    cells.insert(cells.end(),
                 {grade.student.id, grade.student.section, points_text(grade.days_late)});
    text += csv_row(cells);
  }
  return text;
}

}  // namespace kernelcraft::returns
