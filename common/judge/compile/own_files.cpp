#include "judge/compile/own_files.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/compile/nvcc.hpp"

namespace kernelcraft {

std::vector<std::string> quoted_includes(std::string_view text) {
  std::vector<std::string> names;
  for (std::string_view line : split_lines(text)) {
    const auto take = [&](std::string_view start) {
      line = trim(line);
      if (!line.starts_with(start)) return false;
      line.remove_prefix(start.size());
      return true;
    };
    if (take("#") && take("include") && take("\""))
      names.emplace_back(line.substr(0, line.find('"')));
  }
  return names;
}

OwnFiles own_files(const std::string& source_text,
                   const std::function<std::optional<std::string>(const fs::path&)>& text_of) {
  OwnFiles files;
  const std::function<void(const fs::path&, const std::string&)> follow =
      [&](const fs::path& folder, const std::string& text) {
        for (const std::string& name : quoted_includes(text)) {
          // The compiler looks beside the file that includes, and then beside the source.
          for (const fs::path& place : {folder, fs::path()}) {
            const fs::path path = (place / name).lexically_normal();
            if (files.contains(path) || files.size() == kMostOwnFiles) break;
            if (path.empty() || path.is_absolute() || *path.begin() == "..") continue;
            const std::optional<std::string> found = text_of(path);
            if (!found) continue;
            follow(path.parent_path(), files[path] = *found);
            break;
          }
        }
      };
  follow({}, source_text);
  return files;
}

OwnFiles own_files_beside(const fs::path& source) {
  return own_files(read_source(source), [&](const fs::path& path) -> std::optional<std::string> {
    std::error_code not_a_name;
    if (!fs::is_regular_file(source.parent_path() / path, not_a_name)) return std::nullopt;
    return read_source(source.parent_path() / path);
  });
}

std::string read_source(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw CourseError(fmt::format("Cannot read {}.", file.string()));
  std::string bytes(std::min<std::size_t>(fs::file_size(file), 4 * kLargestSourceBytes), '\0');
  stream.read(bytes.data(), std::ssize(bytes));
  return normalize_text(bytes);
}

}  // namespace kernelcraft
