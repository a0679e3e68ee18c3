#include "classroom/export/feedback_page.hpp"

#include "classroom/export/plain_page.hpp"
#include "classroom/export/wording.hpp"

namespace kernelcraft::returns {

std::string feedback_html(const Assignment& assignment, const Grade& grade) {
  HtmlRows rows;
  Html details;
  for (const Mark& mark : grade.marks) {
    const Html points = mark.waiting() > 0 ? score_text(mark) : unbroken(score_text(mark));
    rows.push_back({Html::element("a", mark.exercise, {{"href", "#" + mark.exercise}}), points,
                    marked_if_failed(mark, outcome_of(mark))});
    details += Html::element("h2", mark.exercise, {{"id", mark.exercise}});
    details += Html::element("pre", feedback_on(mark));
  }
  Html body = Html::element("p", feedback_on(assignment, grade));
  body += html_table({"Exercise", "Points", "Outcome"}, rows);
  body += details;
  return plain_page(assignment.title + ": " + name_with_id(grade.student), body);
}

}  // namespace kernelcraft::returns
