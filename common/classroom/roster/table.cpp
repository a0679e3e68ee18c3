#include "classroom/roster/table.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "classroom/intake/names.hpp"

namespace kernelcraft::returns {
namespace {

constexpr std::uintmax_t kLargestBytes = 16 << 20;

struct Parse {
  std::vector<Row> rows;
  int line_of_open_quote = 0;
};

Parse split(std::string_view text, char separator, int line) {
  Parse parse;
  Row row{line, {}};
  std::string cell;
  const auto end_cell = [&] {
    row.cells.emplace_back(trim(replace_all(cell, "\u00A0", " ")));
    cell.clear();
  };
  const auto end_row = [&] {
    end_cell();
    if (!join(row.cells, "").empty()) parse.rows.push_back(row);
    row = {line, {}};
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\n') ++line;
    if (parse.line_of_open_quote != 0) {
      if (letter != '"') {
        cell += letter;
      } else if (text.substr(at).starts_with("\"\"")) {
        cell += text[at++];
      } else {
        parse.line_of_open_quote = 0;
      }
    } else if (letter == '"' && trim(cell).empty()) {
      parse.line_of_open_quote = line;
    } else if (letter == separator) {
      end_cell();
    } else if (letter == '\n') {
      end_row();
    } else {
      cell += letter;
    }
  }
  end_row();
  return parse;
}

// The right separator cuts most rows into the same number of cells.
std::size_t rows_in_agreement(const Parse& parse) {
  std::map<std::size_t, std::size_t> rows_by_width;
  std::size_t most = 0;
  for (const Row& row : parse.rows) {
    if (row.cells.size() > 1) most = std::max(most, ++rows_by_width[row.cells.size()]);
  }
  return most;
}

Parse split_by_best_separator(std::string_view text) {
  if (text.starts_with("sep=") && text.size() > 5 && text[5] == '\n') {
    return split(text.substr(6), text[4], 1);  // spreadsheets do not show that line
  }
  // Names have commas in them, so a comma must do better than the others.
  Parse best = split(text, '\t', 1);
  for (const char separator : {';', '|', ','}) {
    Parse parse = split(text, separator, 1);
    if (rows_in_agreement(parse) > rows_in_agreement(best)) best = std::move(parse);
  }
  return best;
}

void square_off(std::vector<Row>& rows) {
  std::size_t width = 0;
  for (const Row& row : rows) width = std::max(width, row.cells.size());
  for (Row& row : rows) row.cells.resize(width);
  for (std::size_t column = width; column-- > 0;) {
    if (std::ranges::any_of(rows, [&](const Row& row) { return !row.cells[column].empty(); }))
      continue;
    for (Row& row : rows) row.cells.erase(row.cells.begin() + static_cast<std::ptrdiff_t>(column));
  }
}

std::string workbook_as_csv(const fs::path& course_root, const fs::path& workbook) {
  const TempDir folder;
  const fs::path table = folder.path() / "sheet.csv";
  // The reader goes by the ending, in lower case.
  const fs::path link = folder.path() / ("workbook" + lower_case(workbook.extension()));
  write_file(link, read_file(workbook));
  const Exit exit = run({.arguments = {"bash", course_root / "tools/workbook-to-csv", link, table},
                         .time_limit = Seconds(900)});
  if (!exit.succeeded()) {
    throw CourseError(fmt::format("{} cannot be read as a workbook. Save the sheet as CSV.\n{}",
                                  workbook.string(), printable(trim(exit.output))));
  }
  return read_file(table);
}

}  // namespace

std::string text_of_table(const fs::path& course_root, const fs::path& path,
                          const std::string& encoding) {
  if (std::error_code none;
      fs::is_regular_file(path, none) && fs::file_size(path) > kLargestBytes) {
    throw CourseError(
        fmt::format("{} is larger than the limit of 16 MiB for a table.", path.string()));
  }
  const std::string kind = lower_case(path.extension());
  if (kind == ".xlsx" || kind == ".xls" || kind == ".ods")
    return normalize_text(workbook_as_csv(course_root, path));

  const DecodedText decoded = encoding.empty()
                                  ? decode_text(normalize_text(read_file(path)), "UTF-8")
                                  : decode_text(read_file(path), encoding);
  const std::string text = normalize_text(decoded.text);
  if (text.find('\0') != std::string::npos) {
    throw CourseError(fmt::format("{} is not a text file. Save the sheet as CSV.", path.string()));
  }
  if (decoded.is_whole) return text;
  throw CourseError(fmt::format(
      "{}:{}: this line is not {}. Save the sheet as \"CSV UTF-8\" or as xlsx, or name its "
      "encoding: --encoding windows-1252 for Excel in western Europe and the Americas, or "
      "--encoding macintosh.",
      path.string(), std::ranges::count(text, '\n') + 1, encoding.empty() ? "UTF-8" : encoding));
}

std::vector<Row> parse_table(const std::string& text, const fs::path& path) {
  Parse parse = split_by_best_separator(text);
  if (parse.line_of_open_quote != 0) {
    throw CourseError(fmt::format("{}:{}: a quotation mark is never closed.", path.string(),
                                  parse.line_of_open_quote));
  }
  square_off(parse.rows);
  return parse.rows;
}

}  // namespace kernelcraft::returns
