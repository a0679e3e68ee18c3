#include "classroom/export/junit.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "classroom/export/escape.hpp"
#include "classroom/export/wording.hpp"

namespace kernelcraft::returns {
namespace {

// The element that says what went wrong. Empty for a pass.
std::string_view element_for(const Mark& mark) {
  if (has_passed(mark)) return "";
  if (!has_score(mark)) return "error";
  const bool was_not_run =
      mark.state == Mark::State::graded && mark.result->status() == Status::skipped;
  return was_not_run && !mark.overridden ? "skipped" : "failure";
}

std::string suite_of(const Grade& grade) {
  const auto count = [&](std::string_view element) {
    return std::ranges::count(grade.marks, element, element_for);
  };
  const std::string student = markup(grade.student.name);
  std::string text = fmt::format(
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
      student, grade.marks.size(), count("failure"), count("error"), count("skipped"));
  for (const Mark& mark : grade.marks) {
    text += fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n", student,
                        markup(mark.exercise));
    if (const std::string_view element = element_for(mark); element.empty()) {
      text += fmt::format("      <system-out>{}</system-out>\n", markup(feedback_on(mark)));
    } else {
      text += fmt::format("      <{0} message=\"{1}\">{2}</{0}>\n", element,
                          markup(outcome_of(mark)), markup(feedback_on(mark)));
    }
    text += "    </testcase>\n";
  }
  return text + "  </testsuite>\n";
}

std::string document_of(const Assignment& assignment, std::span<const Grade> grades) {
  std::string text =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\">\n",
                  markup(assignment.title));
  for (const Grade& grade : grades) text += suite_of(grade);
  return text + "</testsuites>\n";
}

}  // namespace

std::string student_junit(const Assignment& assignment, const Grade& grade) {
  return document_of(assignment, {&grade, 1});
}

std::string class_junit(const Gradebook& gradebook) {
  return document_of(gradebook.assignment, gradebook.grades);
}

}  // namespace kernelcraft::returns
