// A roster that is no platform's: with headings that we know or are told, or with none.

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "classroom/roster/name_index.hpp"
#include "classroom/roster/roster_columns.hpp"

namespace kernelcraft::returns {
namespace {

constexpr const char* kNameTheColumns =
    "Say what the columns hold, as in --columns last=Nachname,first=Vorname,id=Matrikelnummer.";

bool is_label(const std::string& cell) {
  return cell.find_first_of("@0123456789") != std::string::npos;
}

std::size_t filled_cells(const Row& row) {
  return row.cells.size() - std::ranges::count(row.cells, "");
}

// What has an @ or a digit in it is a label, and the rest is the name.
Enrolled student_without_header(const fs::path& path, const Row& row) {
  Enrolled student{row.line, ""};
  std::vector<std::string> parts;
  for (const std::string& cell : row.cells) {
    if (is_label(cell)) {
      add_label(student, cell);
    } else if (!cell.empty()) {
      parts.push_back(cell);
    }
  }
  if (parts.size() > 2) {
    reject_row(path, row.line,
               fmt::format("it is not clear which of these cells are the name. Give the list "
                           "headings. {}",
                           kNameTheColumns));
  }
  if (!student.labels.empty()) student.id = student.labels.front();
  student.name = parts.empty() ? student.id : join(parts, ", ");
  return student;
}

void require_clear_columns(const fs::path& path, const Row& header, const Columns& columns,
                           const ColumnHeadings& given) {
  for (const auto& [role, heading] : given) {
    if (!columns.has(role)) {
      reject_row(path, header.line,
                 fmt::format("no column has the heading \"{}\". They are: {}.", heading,
                             join(header.cells, ", ")));
    }
  }
  for (const char* role : {"name", "first", "last"}) {
    const std::vector<std::size_t> found = columns.all_of(role);
    if (found.size() < 2) continue;
    reject_row(path, header.line,
               fmt::format("\"{}\" and \"{}\" could each be the name. {}", header.cells[found[0]],
                           header.cells[found[1]], kNameTheColumns));
  }
  const bool has_half_a_name = !columns.has("name") && columns.has("first") != columns.has("last");
  const bool may_hide_names = !columns.has_names() && columns.has("") && given.empty();
  if ((has_half_a_name && given.empty()) || may_hide_names) {
    reject_row(path, header.line,
               fmt::format("it is not clear which columns hold the names. {}", kNameTheColumns));
  }
}

// Headings that we do not know, a title, a total or a remark would otherwise become a student.
void require_students_alike(const fs::path& path, const std::vector<Enrolled>& students) {
  const auto labelled =
      std::ranges::count_if(students, [](const Enrolled& each) { return !each.labels.empty(); });
  for (const Enrolled& student : students) {
    const std::vector<std::string> words = words_of(student.name);
    const bool is_remark =
        contains(student.name, ":") || student.name.starts_with('#') ||
        (!words.empty() && (words.front() == "total" || words.front() == "totals"));
    const bool lacks_label = student.labels.empty() && 2 * labelled >= std::ssize(students);
    if (!is_remark && !lacks_label) continue;
    const bool may_be_header = &student == &students.front() && student.cells.empty();
    reject_row(path, student.line,
               fmt::format("\"{}\" does not look like a student{}. {}", student.name,
                           lacks_label ? ": the others have an id or an address" : "",
                           may_be_header
                               ? fmt::format("If it is a title, remove it. If it is headings: {}",
                                             kNameTheColumns)
                               : "Remove the row, or complete it."));
  }
}

}  // namespace

Roster read_list(const fs::path& path, Rows rows, const ColumnHeadings& given) {
  const std::size_t widest =
      rows.empty() ? 0 : filled_cells(*std::ranges::max_element(rows, {}, filled_cells));
  const auto is_header = [&](Rows rest) {
    const Columns columns(rest.front(), given);
    return columns.has_names() || columns.has_labels();
  };
  // A title such as "Students" may stand above the real headings.
  Rows headed = from_header(rows, [&](Rows rest) {
    return is_header(rest) && (filled_cells(rest.front()) > 1 || widest == 1);
  });
  if (headed.empty()) headed = from_header(rows, is_header);

  Roster roster;
  if (headed.empty()) {
    if (!given.empty() && !rows.empty())
      require_clear_columns(path, rows[0], Columns(rows[0], given), given);
    for (const Row& row : rows) roster.students.push_back(student_without_header(path, row));
  } else {
    const Columns columns(headed[0], given);
    // Under a single heading, further cells are the rest of a name with a comma in it.
    const bool has_one_heading = filled_cells(headed[0]) == 1;
    if (!has_one_heading) require_clear_columns(path, headed[0], columns, given);
    for (const Row& row : headed.subspan(1)) {
      if (row.cells == headed[0].cells) continue;  // repeated on each page
      for (std::size_t column = 0; column < row.cells.size() && !has_one_heading; ++column) {
        if (row.cells[column].empty() || !headed[0].cells[column].empty() || column == 0) continue;
        reject_row(path, row.line,
                   fmt::format("\"{}\" has no heading above it. If a name has a comma in it, put "
                               "the name in quotation marks.",
                               row.cells[column]));
      }
      roster.students.push_back(has_one_heading ? student_without_header(path, row)
                                                : columns.student_in(row));
    }
  }
  require_students_alike(path, roster.students);
  return roster;
}

}  // namespace kernelcraft::returns
