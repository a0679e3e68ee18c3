#include "judge/catalog/published.hpp"

#include <algorithm>
#include <sstream>

#include "base/text.hpp"

namespace kernelcraft {

std::vector<fs::path> published_paths(const fs::path& root) {
  const std::string list = read_file(root / "common/published.txt");
  std::vector<fs::path> paths;
  fs::path folder;
  for (const std::string_view line : split_lines(list)) {
    if (line.starts_with('#')) continue;
    std::istringstream words{std::string(line)};
    for (std::string word; words >> word;) {
      if (word.ends_with(':')) {
        folder = word.substr(0, word.size() - 1);
      } else {
        paths.push_back((folder / word).lexically_normal());
      }
    }
  }
  return paths;
}

bool is_published(const fs::path& root, const Exercise& exercise) {
  const fs::path place = fs::path("chapters") / exercise.chapter / exercise.id;
  return exercise.tree.empty() && std::ranges::count(published_paths(root), place) > 0;
}

}  // namespace kernelcraft
