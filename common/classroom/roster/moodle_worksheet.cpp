#include <regex>

#include <fmt/format.h>

#include "base/text.hpp"
#include "classroom/roster/name_index.hpp"
#include "classroom/roster/roster_columns.hpp"

namespace kernelcraft::returns {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kChangedWorksheet =
    "this looks like a Moodle worksheet whose rows or columns were changed. Download it again. If "
    "it is only a list of students, keep just their names and ids.";

// The number of "Participant 123", in any language.
std::string participant_in(const Row& row) {
  const std::string& cell = row.cells[0];
  const std::size_t last_letter = cell.find_last_not_of(kDigits);
  return last_letter == std::string::npos ? "" : cell.substr(last_letter + 1);
}

// Headings are translated, but the maximum grade is the same number in every row, and the grade
// stands before it.
std::optional<std::size_t> maximum_column(Rows students) {
  for (std::size_t column = students.front().cells.size(); column-- > 2;) {
    const std::optional<double> maximum = number_in(students.front().cells[column]);
    const auto fits = [&](const Row& row) {
      const std::string& grade = row.cells[column - 1];
      return number_in(row.cells[column]) == maximum && (grade.empty() || number_in(grade));
    };
    if (maximum > 0.0 && std::ranges::all_of(students, fits)) return column;
  }
  return std::nullopt;
}

bool is_as_wide_as_a_worksheet(Rows rows) {
  constexpr std::ptrdiff_t kFewestColumns = 6;
  const auto is_heading = [](const std::string& cell) { return !cell.empty(); };
  return rows.size() >= 2 && std::ranges::count_if(rows[0].cells, is_heading) >= kFewestColumns;
}

// One word in all rows, with a number after it. A login such as s123 has too short a word.
bool lists_participants(Rows students, std::size_t column) {
  constexpr std::size_t kShortestWord = 4;
  const std::string& first = students.front().cells[column];
  const std::string word = first.substr(0, first.find_first_of(kDigits));
  return word.size() >= kShortestWord && std::ranges::all_of(students, [&](const Row& row) {
           const std::string& cell = row.cells[column];
           return cell.starts_with(word) && is_digits(cell.substr(word.size()));
         });
}

// It has participants and a maximum, but not where Moodle puts them. With translated headings,
// nothing then tells which column holds the grades.
bool is_rearranged_moodle_header(Rows rows) {
  if (!is_as_wide_as_a_worksheet(rows)) return false;
  const Rows students = rows.subspan(1);
  // In most languages, "Last modified (grade)" has its brackets. It stands after the maximum.
  std::optional<std::size_t> last_change;
  for (std::size_t column = 0; column < rows[0].cells.size(); ++column) {
    if (is_time_heading(rows[0].cells[column])) last_change = column;
  }
  const std::optional<std::size_t> maximum = maximum_column(students);
  if (lists_participants(students, 0) && maximum) return last_change && *last_change < *maximum;

  // A list may have a constant too, such as a year. Moodle's has two decimals, unless a spreadsheet
  // dropped them.
  bool has_participants = false;
  bool has_maximum = false;
  for (std::size_t column = 0; column < rows[0].cells.size(); ++column) {
    const std::string& first = students.front().cells[column];
    const auto is_same = [&](const Row& row) { return row.cells[column] == first; };
    has_participants |= lists_participants(students, column);
    has_maximum |= number_in(first) > 0.0 && std::ranges::all_of(students, is_same) &&
                   (last_change || first.ends_with(".00") || first.ends_with(",00"));
  }
  return has_participants && has_maximum;
}

bool is_moodle_header(Rows rows) {
  if (!is_as_wide_as_a_worksheet(rows)) return false;
  if (!participant_in(rows[0]).empty() || participant_in(rows[1]).empty()) return false;
  return folded(rows[0].cells[0]) == "identifier" || maximum_column(rows.subspan(1));
}

// "Submitted for grading - 9 days 2 hours late". Each day that has begun counts.
std::optional<double> days_late_in(const std::string& status) {
  static const std::regex kLate(
      R"( (?:-|–|—) (?:(\d{1,3}) years? )?(?:(\d{1,3}) days? )?((?:\d{1,2} [a-z]+ ){0,2})late\b)");
  std::smatch parts;
  if (std::regex_search(status, parts, kLate)) {
    const auto count = [&](int group) {
      return parts[group].matched ? std::stoi(parts[group]) : 0;
    };
    return 365 * count(1) + count(2) + (parts.length(3) > 0 ? 1 : 0);
  }
  if (contains(status, "late")) return std::nullopt;
  const bool is_english = status.starts_with("Submitted") || status.starts_with("Draft");
  if (is_english || status.find_first_of(kDigits) == std::string::npos) return 0;
  return std::nullopt;
}

// In every language, the status has a number in it if the work is late, and the submission's time
// is the first of two.
void read_status(const Roster& roster, Enrolled& student) {
  const std::vector<std::string>& headings = roster.headings;
  const auto cell_under = [&](auto heading) { return student.cells[heading - headings.begin()]; };
  const auto is_status = [](const std::string& heading) {
    const std::string key = folded(heading);
    return key == "status" || key == "statut" || key == "estado" || key == "stato";
  };
  const auto named = std::ranges::find_if(headings, is_status);
  const std::string status =
      named != headings.end() ? cell_under(named) : student.cells[roster.grade_column - 1];
  student.days_late = days_late_in(status.substr(0, 500));
  student.has_submitted = status.starts_with("Submitted");
  if (std::ranges::count_if(headings, is_time_heading) < 2) return;
  const std::string time = cell_under(std::ranges::find_if(headings, is_time_heading));
  student.has_submitted |= time.size() > 2 && !status.starts_with("No submission");
}

Roster read_moodle(const fs::path& path, Rows rows) {
  const Row& header = rows.front();
  for (const Row& row : rows.subspan(1)) {
    if (!participant_in(row).empty()) continue;
    reject_row(
        path, row.line,
        fmt::format("\"{}\" has no participant's number. Download the grading worksheet again.",
                    row.cells[0]));
  }
  const std::optional<std::size_t> maximum = maximum_column(rows.subspan(1));
  if (!maximum) {
    reject_row(
        path, header.line,
        "this Moodle worksheet does not have one maximum grade in all rows, after a column of "
        "grades. The grade type must be points. Download it again, and leave it unchanged.");
  }
  Roster roster{Roster::Source::moodle,
                header.cells,
                {},
                {},
                *maximum - 1,
                *number_in(rows[1].cells[*maximum])};
  // With anonymous marking, the status alone stands between the identifier and the grade.
  const bool has_names = roster.grade_column > 2 && folded(header.cells[1]) != "status";
  const Columns columns(header);
  for (const Row& row : rows.subspan(1)) {
    Enrolled student = columns.student_in(row);
    student.name = row.cells[has_names ? 1 : 0];
    student.moodle_id = participant_in(row);
    read_status(roster, student);
    roster.students.push_back(student);
  }
  return roster;
}

}  // namespace

bool is_time_heading(const std::string& heading) {
  return contains(heading, "(") || contains(heading, "（");
}

std::optional<Roster> read_worksheet(const fs::path& path, Rows rows) {
  // Only the first wide row can be the header: below a later one, any column may be constant.
  const Rows wide = from_header(rows, is_as_wide_as_a_worksheet);
  if (is_rearranged_moodle_header(wide)) reject_row(path, wide[0].line, kChangedWorksheet);
  const Rows worksheet = from_header(rows, is_moodle_header);
  if (!worksheet.empty()) return read_moodle(path, worksheet);

  const Rows changed = from_header(rows, [](Rows rest) {
    return std::ranges::count(rest[0].cells, "maximumgrade", folded) > 0;
  });
  if (!changed.empty()) reject_row(path, changed[0].line, kChangedWorksheet);
  return std::nullopt;
}

}  // namespace kernelcraft::returns
