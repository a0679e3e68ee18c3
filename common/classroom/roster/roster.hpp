#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace kernelcraft::returns {

struct Enrolled {
  int line = 0;
  std::string name;
  std::string canvas_id{};
  std::string moodle_id{};
  std::string id{};  // the institution's
  std::string section{};
  std::string team{};
  std::vector<std::string> labels{};  // a submission may also be called by one of these
  std::vector<std::string> cells{};   // the whole row

  // By a Moodle worksheet.
  bool has_submitted = false;
  std::optional<double> days_late{};  // nothing if the status cannot be read
};

// Who is in the class: a Canvas gradebook, a Moodle grading worksheet or a plain list.
struct Roster {
  enum class Source { list, canvas, moodle };

  Source source = Source::list;
  std::vector<std::string> headings{};
  std::vector<Enrolled> students{};

  std::vector<std::string> points_possible{};  // of a Canvas gradebook, by column

  // Of a Moodle worksheet. The maximum is in the next column.
  std::size_t grade_column = 0;
  double maximum_grade = 0;
};

// The headings of a list's columns, by what is in them: name, first, last, id, login, email,
// section or team.
using ColumnHeadings = std::map<std::string, std::string>;

// From "last=Nachname,first=Vorname".
ColumnHeadings parse_column_headings(const std::string& option);

// `path` is for messages.
Roster parse_roster(const std::string& text, const fs::path& path,
                    const ColumnHeadings& given = {});

// Of a Moodle worksheet: "Last modified (grade)" has its brackets in most languages.
bool is_time_heading(const std::string& heading);

// With a point or a comma before its decimals.
std::optional<double> number_in(const std::string& cell);

}  // namespace kernelcraft::returns
