#include "classroom/intake/notebook.hpp"

#include <iomanip>
#include <optional>
#include <sstream>

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "classroom/intake/errors.hpp"

namespace kernelcraft {
namespace {

constexpr std::uintmax_t kLargestNotebookBytes = 64 << 20;
constexpr int kDeepestNesting = 100;

Json parse(const fs::path& notebook) {
  if (fs::file_size(notebook) > kLargestNotebookBytes) throw Refusal("is larger than 64 MiB");
  const auto keeps = [](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > kDeepestNesting) throw Refusal("is nested too deeply");
    return event != Json::parse_event_t::key || value != "outputs";
  };
  return Json::parse(normalize_text(read_file(notebook)), keeps);
}

std::string text_of(const Json& source) {
  return normalize_text(source.is_array() ? join(source, "") : source.get<std::string>());
}

// Where the line of a cell's magic starts. Colab puts comments such as "#@title" above it.
std::optional<std::size_t> magic_in(const std::string& text) {
  for (const std::string_view line : split_lines(text)) {
    const std::string_view code = trim(line);
    if (code.starts_with("%%")) return code.data() - text.data();
    if (!code.empty() && !code.starts_with('#')) break;
  }
  return std::nullopt;
}

}  // namespace

bool is_loose_cell(const std::string& file_name) { return file_name.starts_with("cell "); }

std::map<std::string, std::string> files_in_notebook(const fs::path& notebook) try {
  std::map<std::string, std::string> files;
  const Json cells = parse(notebook).at("cells");
  int number = 0;
  for (const Json& cell : cells) {
    ++number;
    if (cell.at("cell_type") != "code") continue;
    std::string text = text_of(cell.at("source"));
    std::string name;
    bool appends = false;
    if (const std::optional<std::size_t> start = magic_in(text)) {
      const std::size_t end = std::min(text.find('\n', *start), text.size() - 1) + 1;
      std::istringstream words(text.substr(*start, end - *start));
      text.erase(0, end);
      std::string magic;
      words >> magic;
      if (magic == "%%answer" && words >> name) name += ".cu";  // in the course's own notebook
      for (std::string word;
           (magic == "%%writefile" || magic == "%%file") && words >> std::quoted(word);) {
        appends |= word == "-a" || word == "--append";
        if (!word.starts_with('-')) name = word;
      }
    }
    if (name.empty() && contains(text, "__global__")) name = fmt::format("cell {}.cu", number);
    if (!name.empty()) files[name] = appends ? files[name] + text : text;
  }
  return files;
} catch (const Json::exception& error) {
  throw Refusal(fmt::format("is not a notebook ({})", without_error_code(error.what())));
}

}  // namespace kernelcraft
