#include "classroom/export/escape.hpp"

#include <cctype>

#include "base/text.hpp"

namespace kernelcraft::returns {
namespace {

std::string csv_cell(std::string_view text) {
  std::string cell = clean(text);
  const std::string_view start = trim(cell);
  // A dash alone is how Moodle writes "never".
  if (!start.empty() && start != "-" && contains("=+-@", start.substr(0, 1))) cell = '\'' + cell;
  if (cell.find_first_of(",;\"\n\t") == std::string::npos) return cell;
  return '"' + replace_all(cell, "\"", "\"\"") + '"';
}

}  // namespace

std::string shortened(std::string_view text, std::size_t most_bytes) {
  std::string whole = clean(text);
  if (whole.size() <= most_bytes) return whole;
  std::size_t end = most_bytes;
  while ((whole[end] & 0xC0) == 0x80) --end;
  return whole.substr(0, end) + "\n... and more, which is left out.\n";
}

std::string markdown(std::string_view text) {
  std::string escaped;
  for (const char letter : clean(text)) {
    if (std::ispunct(static_cast<unsigned char>(letter)) != 0) escaped += '\\';
    escaped += letter == '\n' ? ' ' : letter;
  }
  return escaped;
}

std::string csv_row(const std::vector<std::string>& cells) {
  std::vector<std::string> escaped;
  escaped.reserve(cells.size());
  for (const std::string& cell : cells) escaped.push_back(csv_cell(cell));
  return join(escaped, ",") + "\n";
}

}  // namespace kernelcraft::returns
