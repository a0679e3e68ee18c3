#include "classroom/export/imports.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "base/text.hpp"
#include "classroom/export/escape.hpp"
#include "classroom/export/wording.hpp"
#include "classroom/roster/name_index.hpp"

namespace kernelcraft::returns {
namespace {

// Grades have two decimals.
bool is_same_grade(double one, double other) { return std::abs(one - other) < 0.006; }

// Canvas knows an assignment by the number in "Title (123)", and makes a new one for a bare title.
std::string title_in(const std::string& heading) {
  const std::size_t number = heading.rfind(" (");
  return number == std::string::npos || !heading.ends_with(')') ? "" : heading.substr(0, number);
}

// Moodle would also import the comments, so it gets only what it needs: the identifier, the grade,
// and the time of the last change.
std::vector<std::size_t> moodle_columns(const Roster& roster) {
  const bool can_tell = std::ranges::any_of(roster.headings, is_time_heading);
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < roster.headings.size(); ++column) {
    const bool is_needed =
        column < 2 || column == roster.grade_column || column == roster.grade_column + 1;
    if (is_needed || !can_tell || is_time_heading(roster.headings[column]))
      columns.push_back(column);
  }
  return columns;
}

// The grade's time is the last of the times, and without brackets it stands before the comments.
std::size_t grade_time_column(const Roster& roster) {
  const std::vector<std::string>& headings = roster.headings;
  const auto found = std::find_if(headings.rbegin(), headings.rend(), is_time_heading);
  return found != headings.rend() ? headings.rend() - found - 1
                                  : std::min(roster.grade_column + 4, headings.size() - 1);
}

}  // namespace

Imports::Imports(Gradebook& gradebook, const Roster& roster, const std::string& heading,
                 std::map<std::string, Exported> exported)
    : book_(gradebook),
      roster_(roster),
      exported_(std::move(exported)),
      canvas_heading_(heading.empty() ? gradebook.assignment.title : heading),
      canvas_maximum_(gradebook.assignment.possible()),
      moodle_maximum_(roster.source == Roster::Source::moodle ? roster.maximum_grade
                                                              : canvas_maximum_) {
  if (roster.source == Roster::Source::canvas) find_canvas_column(canvas_heading_);
  if (roster.source == Roster::Source::moodle)
    respect_entered_grades(roster.grade_column, moodle_maximum_);
  const auto is_from_moodle = [](const Grade& grade) { return !grade.student.moodle_id.empty(); };
  if (roster.students.empty() && std::ranges::any_of(book_.grades, is_from_moodle)) {
    book_.notices.emplace_back(
        "There is no import for Moodle, because a download does not say whether a folder is a "
        "student's or a team's. Give the grading worksheet as --roster.");
  }
  for (const Grade* grade : importable(&Student::canvas_id)) {
    if (!grade->is_excused)
      record("canvas " + grade->student.canvas_id, scaled(*grade, canvas_maximum_));
  }
  for (const Grade* grade : importable(&Student::moodle_id))
    record("moodle " + grade->student.moodle_id, scaled(*grade, moodle_maximum_));
}

void Imports::find_canvas_column(const std::string& heading) {
  const std::vector<std::string>& headings = roster_.headings;
  std::vector<std::string> assignments;
  std::vector<std::size_t> fitting;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const std::string title = title_in(headings[column]);
    if (title.empty()) continue;
    assignments.push_back('"' + headings[column] + '"');
    if (headings[column] == heading || folded(title) == folded(heading)) fitting.push_back(column);
  }
  if (fitting.size() != 1) {
    book_.notices.push_back(fmt::format(
        "{} column of the roster is called \"{}\", so importing makes a new assignment in Canvas. "
        "To fill one that is there, give its heading as --column. The roster has {}.",
        fitting.empty() ? "No" : "More than one", heading,
        assignments.empty() ? "no assignments" : join(assignments, ", ")));
    return;
  }

  const std::size_t column = fitting.front();
  canvas_heading_ = headings[column];
  const double ours = canvas_maximum_;
  const double theirs = roster_.points_possible.empty()
                            ? ours
                            : number_in(roster_.points_possible[column]).value_or(ours);
  const bool has_entered_numbers = respect_entered_grades(column, theirs);
  if (is_same_grade(ours, theirs)) return;
  // Another maximum would change what those grades are worth.
  if (has_entered_numbers && theirs > 0) canvas_maximum_ = theirs;
  book_.notices.push_back(fmt::format(
      "\"{}\" is out of {} in Canvas, and the assignment out of {}. {}", canvas_heading_,
      points_text(theirs), points_text(ours),
      canvas_maximum_ == theirs
          ? "It has grades that were entered there, so the import is scaled to its maximum."
          : "Importing changes its points possible to the assignment's."));
}

// Returns whether any of them is a number.
bool Imports::respect_entered_grades(std::size_t column, double maximum) {
  const bool is_canvas = roster_.source == Roster::Source::canvas;
  bool has_numbers = false;
  for (Grade& grade : book_.grades) {
    const Enrolled* row = grade.not_enrolled.empty() ? row_of(grade.student) : nullptr;
    if (row == nullptr) continue;
    const std::string& cell = row->cells[column];
    const std::optional<double> number = number_in(cell);
    if (cell.empty() || cell == "-" || cell == "N/A") continue;
    const auto ours =
        exported_.find(is_canvas ? "canvas " + row->canvas_id : "moodle " + row->moodle_id);
    const auto is_this = [&](double each) { return number && is_same_grade(each, *number); };
    if (ours != exported_.end() && std::ranges::any_of(ours->second.grades, is_this)) continue;
    grade.in_roster = cell;
    grade.is_excused |= folded(cell) == "ex" || folded(cell) == "excused";
    if (number && maximum > 0)
      grade.roster_points = *number / maximum * book_.assignment.possible();
    has_numbers |= number.has_value();
  }
  return has_numbers;
}

void Imports::record(const std::string& account, double grade) {
  Exported& exported = exported_[account];
  if (!exported.grades.empty() && is_same_grade(exported.grades.back(), grade) &&
      !exported.since.empty())
    return;
  exported.grades.push_back(grade);
  exported.since = fmt::format("{:%FT%T}+00:00", fmt::gmtime(std::time(nullptr)));
}

std::vector<const Grade*> Imports::importable(std::string Student::* id) const {
  const bool is_canvas = id == &Student::canvas_id;
  std::vector<const Grade*> grades;
  if (!is_canvas && roster_.students.empty()) return grades;
  for (const Grade& grade : book_.grades) {
    // Only Canvas has a word for being excused.
    const bool is_settled = grade.is_final() || (is_canvas && grade.is_excused);
    if (is_settled && grade.in_roster.empty() && grade.not_enrolled.empty() &&
        !(grade.student.*id).empty())
      grades.push_back(&grade);
  }
  return grades;
}

double Imports::scaled(const Grade& grade, double maximum) const {
  const double possible = book_.assignment.possible();
  return possible > 0 ? std::round(grade.score() / possible * maximum * 100) / 100 : 0;
}

const Enrolled* Imports::row_of(const Student& student) const {
  const auto found =
      roster_.source == Roster::Source::canvas
          ? std::ranges::find(roster_.students, student.canvas_id, &Enrolled::canvas_id)
          : std::ranges::find(roster_.students, student.moodle_id, &Enrolled::moodle_id);
  return found == roster_.students.end() ? nullptr : &*found;
}

std::optional<std::string> Imports::for_canvas() const {
  const std::vector<const Grade*> grades = importable(&Student::canvas_id);
  if (grades.empty()) return std::nullopt;
  std::string text = csv_row({"Student", "ID", "Section", canvas_heading_}) +
                     csv_row({"Points Possible", "", "", points_text(canvas_maximum_)});
  for (const Grade* grade : grades) {
    const Student& student = grade->student;
    text += csv_row({student.name, student.canvas_id, student.section,
                     grade->is_excused ? "EX" : points_text(scaled(*grade, canvas_maximum_))});
  }
  return text;
}

// Moodle skips a row whose grade was changed there after the time in the row. With the time at
// which ours last changed, a regrade gets through, and an old score does not undo a teacher's later
// one.
std::optional<std::string> Imports::for_moodle() const {
  const std::vector<const Grade*> grades = importable(&Student::moodle_id);
  if (grades.empty()) return std::nullopt;
  const bool has_worksheet = roster_.source == Roster::Source::moodle;
  const auto needed_of = [columns = moodle_columns(roster_)](const std::vector<std::string>& all) {
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const std::size_t column : columns) cells.push_back(all[column]);
    return csv_row(cells);
  };
  std::string text = has_worksheet
                         ? needed_of(roster_.headings)
                         : csv_row({"Identifier", "Full name", "Grade", "Last modified (grade)"});
  for (const Grade* grade : grades) {
    const Student& student = grade->student;
    const std::string points = points_text(scaled(*grade, moodle_maximum_));
    const std::string& since = exported_.at("moodle " + student.moodle_id).since;
    if (has_worksheet) {
      std::vector<std::string> cells = row_of(student)->cells;
      cells[grade_time_column(roster_)] = since;
      cells[roster_.grade_column] = points;
      text += needed_of(cells);
    } else {
      text += csv_row({"Participant " + student.moodle_id, student.name, points, since});
    }
  }
  return text;
}

}  // namespace kernelcraft::returns
