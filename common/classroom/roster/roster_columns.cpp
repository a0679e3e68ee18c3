#include "classroom/roster/roster_columns.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "classroom/roster/name_index.hpp"

namespace kernelcraft::returns {
namespace {

// As folded() leaves them, and without "student" in front.
const std::map<std::string, std::vector<std::string_view>> kUsualHeadings{
    {"name", {"name", "fullname", "", "names", "s"}},
    {"first", {"firstname", "givenname", "first"}},
    {"last", {"lastname", "surname", "familyname", "last"}},
    {"id", {"id", "idnumber", "number", "sid", "uid", "campusid", "sisuserid", "orgdefinedid"}},
    {"login", {"login", "username", "user", "netid", "github", "sisloginid"}},
    {"email", {"email", "emailaddress"}},
    {"section", {"section", "sections"}},
    {"team", {"team", "group", "teamname", "groupname"}}};

std::string role_of(const std::string& heading, const ColumnHeadings& given) {
  constexpr std::string_view kStudent = "student";
  std::string key = folded(heading);
  if (key.empty()) return "";
  for (const auto& [role, own] : given) {
    if (folded(own) == key) return role;
  }
  if (key.starts_with(kStudent)) key.erase(0, kStudent.size());
  const bool names_are_given = given.contains("name") || given.contains("last");
  for (const auto& [role, usual] : kUsualHeadings) {
    if (given.contains(role) || (names_are_given && (role == "name" || role == "last"))) continue;
    if (std::ranges::count(usual, key) > 0) return role;
  }
  return "";
}

}  // namespace

ColumnHeadings parse_column_headings(const std::string& option) {
  ColumnHeadings given;
  const std::string lines = replace_all(option, ",", "\n");
  for (const std::string_view pair : split_lines(lines)) {
    const std::size_t sign = pair.find('=');
    const std::string role(trim(pair.substr(0, sign)));
    if (sign == std::string_view::npos || !kUsualHeadings.contains(role)) {
      throw CourseError(fmt::format(
          "--columns takes pairs such as last=Nachname,first=Vorname, not \"{}\". Before the = "
          "stands name, first, last, id, login, email, section or team.",
          printable(pair)));
    }
    given[role] = trim(pair.substr(sign + 1));
  }
  return given;
}

void reject_row(const fs::path& path, int line, std::string_view problem) {
  throw CourseError(fmt::format("{}:{}: {}", path.string(), line, printable(problem)));
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

void add_label(Enrolled& student, const std::string& label) {
  if (label.empty()) return;
  student.labels.push_back(label);
  if (contains(label, "@")) student.labels.push_back(label.substr(0, label.find('@')));
}

Columns::Columns(const Row& header, const ColumnHeadings& given) {
  for (const std::string& heading : header.cells) roles_.push_back(role_of(heading, given));
}

std::vector<std::size_t> Columns::all_of(std::string_view role) const {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < roles_.size(); ++column) {
    if (roles_[column] == role) columns.push_back(column);
  }
  return columns;
}

Enrolled Columns::student_in(const Row& row) const {
  const auto cell = [&](std::string_view role) {
    const std::vector<std::size_t> columns = all_of(role);
    return columns.empty() ? "" : row.cells[columns.front()];
  };
  Enrolled student{.line = row.line,
                   .name = "",
                   .section = cell("section"),
                   .team = cell("team"),
                   .cells = row.cells};
  for (const char* role : {"id", "login", "email"}) {
    for (const std::size_t column : all_of(role)) add_label(student, row.cells[column]);
    if (student.id.empty() && has(role)) student.id = row.cells[all_of(role).back()];
  }
  // Under a heading in another language, an address is still an address.
  if (!has("email")) {
    const auto is_address = [](const std::string& text) { return contains(text, "@"); };
    if (std::ranges::count_if(row.cells, is_address) == 1 && !is_address(cell("login")))
      add_label(student, *std::ranges::find_if(row.cells, is_address));
  }
  // Beside only one part of a name, "Name" is the other part.
  const std::string other = has("first") && has("last") ? "" : cell("name");
  std::vector<std::string> parts{cell("first"), other, cell("last")};
  std::erase(parts, "");
  student.name = join(parts, " ");
  if (student.name.empty() && !student.labels.empty()) student.name = student.labels.front();
  return student;
}

}  // namespace kernelcraft::returns
