#pragma once

// What the readers of the three kinds of roster share.

#include <algorithm>
#include <span>

#include "classroom/roster/roster.hpp"
#include "classroom/roster/table.hpp"

namespace kernelcraft::returns {

using Rows = std::span<const Row>;

[[noreturn]] void reject_row(const fs::path& path, int line, std::string_view problem);

bool is_digits(std::string_view text);

// The rows from the header on, if one of the first rows is a header.
template <class IsHeader>
Rows from_header(Rows rows, const IsHeader& is_header) {
  constexpr std::size_t kMostTitleRows = 10;
  for (std::size_t i = 0; i < std::min(rows.size(), kMostTitleRows); ++i) {
    if (is_header(rows.subspan(i))) return rows.subspan(i);
  }
  return {};
}

// What each column under a header holds. See ColumnHeadings.
class Columns {
 public:
  explicit Columns(const Row& header, const ColumnHeadings& given = {});

  std::vector<std::size_t> all_of(std::string_view role) const;
  bool has(std::string_view role) const { return !all_of(role).empty(); }
  bool has_names() const { return has("name") || has("first") || has("last"); }
  bool has_labels() const { return has("id") || has("login") || has("email"); }

  Enrolled student_in(const Row& row) const;

 private:
  std::vector<std::string> roles_;
};

void add_label(Enrolled& student, const std::string& label);

// Nothing if the rows are no worksheet of Moodle's.
std::optional<Roster> read_worksheet(const fs::path& path, Rows rows);

Roster read_list(const fs::path& path, Rows rows, const ColumnHeadings& given);

}  // namespace kernelcraft::returns
