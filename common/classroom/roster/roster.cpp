#include "classroom/roster/roster.hpp"

#include <charconv>
#include <cmath>
#include <regex>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "classroom/roster/name_index.hpp"
#include "classroom/roster/roster_columns.hpp"

namespace kernelcraft::returns {
namespace {

// Some programs save the id 123 as 123.0.
void drop_empty_fraction(std::string& cell) {
  if (cell.ends_with(".0") && is_digits(cell.substr(0, cell.size() - 2)))
    cell.resize(cell.size() - 2);
}

bool is_points_row(const Row& row) {
  return std::ranges::count(row.cells, "pointspossible", folded) > 0;
}

// "ID" and "SIS" are the same in every language.
bool is_canvas_header(Rows rows) {
  const std::vector<std::string>& headings = rows.front().cells;
  const bool has_sis =
      std::ranges::any_of(headings, [](const std::string& cell) { return contains(cell, "SIS"); });
  return std::ranges::count(headings, "id", folded) > 0 &&
         (has_sis ||
          std::ranges::any_of(rows.first(std::min<std::size_t>(rows.size(), 4)), is_points_row));
}

Roster read_canvas(const fs::path& path, Rows rows) {
  const Row& header = rows.front();
  const Columns columns(header);
  const auto id = static_cast<std::size_t>(std::ranges::find(header.cells, "id", folded) -
                                           header.cells.begin());
  Roster roster{Roster::Source::canvas, header.cells};
  for (const Row& row : rows.subspan(1)) {
    if (row.cells == header.cells) continue;
    Enrolled student = columns.student_in(row);
    if (!columns.has_names()) student.name = row.cells[0];
    // The rows under the header have no id. In any language, the last of them has the points.
    if (row.cells[id].empty()) {
      if (roster.students.empty() || is_points_row(row)) roster.points_possible = row.cells;
      continue;
    }
    if (student.name == "Student, Test" || student.name == "Test Student") continue;
    if (!is_digits(row.cells[id])) {
      reject_row(
          path, row.line,
          fmt::format("\"{}\" is no Canvas ID, which has only digits. Export the gradebook again.",
                      row.cells[id]));
    }
    student.canvas_id = row.cells[id];
    if (student.id.empty()) student.id = student.canvas_id;
    roster.students.push_back(student);
  }
  return roster;
}

void require_distinct(const fs::path& path, const Roster& roster) {
  std::map<std::string, int> first_lines;
  for (const Enrolled& student : roster.students) {
    if (student.name.empty()) reject_row(path, student.line, "this row has no name, login or id.");
    static const std::regex kRounded(R"(\d([.,]\d{1,15})?[eE]\+\d\d?)");
    for (const std::string& label : student.labels) {
      if (!std::regex_match(label, kRounded)) continue;
      reject_row(path, student.line,
                 fmt::format("a spreadsheet has rounded an id to {}. Format that column as text, "
                             "or export it again.",
                             label));
    }
    const std::string id = student.canvas_id + student.moodle_id;
    const auto [first, is_new] = first_lines.emplace(
        id.empty() ? student.name + "\n" + join(student.labels, "\n") : id, student.line);
    if (is_new) continue;
    reject_row(path, student.line,
               fmt::format("\"{}\" is on line {} too. Remove one, or give them different ids.",
                           student.name, first->second));
  }
}

}  // namespace

std::optional<double> number_in(const std::string& cell) {
  const std::string text = replace_all(cell, ",", ".");
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

Roster parse_roster(const std::string& text, const fs::path& path, const ColumnHeadings& given) {
  std::vector<Row> rows = parse_table(text, path);
  for (Row& row : rows) std::ranges::for_each(row.cells, drop_empty_fraction);
  const Rows canvas = from_header(rows, is_canvas_header);
  std::optional<Roster> roster =
      canvas.empty() ? read_worksheet(path, rows) : read_canvas(path, canvas);
  if (!roster) roster = read_list(path, rows, given);
  if (roster->students.empty()) throw CourseError(path.string() + " lists no students.");
  require_distinct(path, *roster);
  return *roster;
}

}  // namespace kernelcraft::returns
