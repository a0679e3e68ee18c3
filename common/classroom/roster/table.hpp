#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace kernelcraft::returns {

struct Row {
  int line = 0;
  std::vector<std::string> cells;
};

// A file's text as UTF-8, or the first sheet of a workbook as CSV. With no `encoding`, a file that
// is not Unicode is refused: no guess could tell the older encodings apart.
std::string text_of_table(const fs::path& course_root, const fs::path& path,
                          const std::string& encoding);

// Reads a table as spreadsheets save it, with commas, semicolons, tabs or bars. Cells are trimmed,
// rows and columns with nothing in them are dropped, and all rows get the same length.
// `path` is for messages.
std::vector<Row> parse_table(const std::string& text, const fs::path& path);

}  // namespace kernelcraft::returns
