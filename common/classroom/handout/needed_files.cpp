#include "classroom/handout/needed_files.hpp"

#include <algorithm>
#include <regex>
#include <set>

#include "base/text.hpp"
#include "classroom/similarity/tokens.hpp"
#include "judge/catalog/published.hpp"
#include "judge/compile/own_files.hpp"

namespace kernelcraft {
namespace {

bool is_plain_file(const fs::path& path) {
  std::error_code not_a_name;
  return fs::is_regular_file(fs::symlink_status(path, not_a_name));
}

std::vector<std::string> matches_in(const std::string& text, const std::regex& pattern) {
  std::vector<std::string> found;
  for (std::sregex_iterator each(text.begin(), text.end(), pattern), end; each != end; ++each)
    found.push_back(each->str(1));
  return found;
}

void add_with_includes(Bundle& copy, const fs::path& root, const fs::path& path) {
  if (copy.contains(path) || !lies_in(path, "common") || !is_plain_file(root / path)) return;
  add_from_disk(copy, root / path, path);
  for (const std::string& name : quoted_includes(copy.at(path).content)) {
    for (const fs::path& folder : {path.parent_path(), fs::path("common")})
      add_with_includes(copy, root, (folder / name).lexically_normal());
  }
}

// The files that a page links to or shows, or that a source includes or names in a string.
std::vector<std::string> names_in(const fs::path& file, const std::string& text) {
  static const std::regex kLink(R"((?:\]\(|src=")([\w./-]{1,200}))");
  const fs::path kind = file.extension();
  if (kind == ".md") return matches_in(text, kLink);
  if (kind != ".cpp" && kind != ".hpp" && kind != ".h" && kind != ".cu" && kind != ".cuh")
    return {};
  std::vector<std::string> names = quoted_includes(text);
  for (const std::string_view token : tokens_of(text)) {
    if (token.size() > 2 && token.front() == '"')
      names.emplace_back(token.substr(1, token.size() - 2));
  }
  return names;
}

class Chapter {
 public:
  Chapter(Bundle& copy, const Exercise& exercise, const std::set<fs::path>& shipped)
      : copy_(copy),
        exercise_(exercise),
        shipped_(shipped),
        folder_(exercise.folder.parent_path()) {}

  void add(const fs::path& file) {
    if (!is_plain_file(file) || !lies_in(file, folder_) || is_withheld(file)) return;
    const fs::path place =
        place_in_copy(exercise_).parent_path() / file.lexically_relative(folder_);
    if (copy_.contains(place)) return;
    add_from_disk(copy_, file, place);
    std::string& text = copy_.at(place).content;
    if (file.extension() == ".md") text = without_remarks(text);
    for (const std::string& name : names_in(file, text)) {
      for (const fs::path& from : {file.parent_path(), exercise_.folder})
        add((from / name).lexically_normal());
    }
    if (file.extension() == ".hpp") add(fs::path(file).replace_extension(".cpp"));
  }

 private:
  static std::string without_remarks(std::string page) {
    for (std::size_t at = 0; (at = page.find("<!--", at)) != std::string::npos;) {
      const std::size_t end = page.find("-->", at);
      page.erase(at, end == std::string::npos ? end : end + 3 - at);
    }
    // A link definition that leads nowhere is the other way to write a comment.
    static const std::regex kComment(R"(^ {0,3}\[[^\]]{0,40}\]: *(#|<>) )");
    std::string kept;
    for (const std::string_view line : split_lines(page)) {
      if (!std::regex_search(std::string(line.substr(0, 60)), kComment)) kept.append(line) += '\n';
    }
    return kept;
  }

  // A lesson may link to an exercise that stays behind, however little of it is written yet.
  bool is_withheld(const fs::path& file) const {
    const fs::path folder = folder_ / *file.lexically_relative(folder_).begin();
    const bool is_exercise = file == folder / "README.md" || fs::exists(folder / "exercise.toml") ||
                             fs::exists(folder / "starter.cu") || fs::exists(folder / "api.hpp");
    return file.filename() == "hidden.cpp" || file.filename() == "peer.cu" ||
           (is_exercise && !shipped_.contains(folder));
  }

  Bundle& copy_;
  const Exercise& exercise_;
  const std::set<fs::path>& shipped_;
  fs::path folder_;
};

}  // namespace

fs::path place_in_copy(const Exercise& exercise) {
  return fs::path("chapters") / exercise.chapter / exercise.id;
}

void add_course_files(Bundle& copy, const fs::path& root) {
  static const std::regex kSource(R"('([\w./-]{1,200}\.cpp)')");
  for (const fs::path& path : published_paths(root)) {
    if (!is_plain_file(root / path)) continue;
    add_with_includes(copy, root, path);
    add_from_disk(copy, root / path, path);
    if (path.filename() != "meson.build") continue;
    for (const std::string& source : matches_in(copy.at(path).content, kSource))
      add_with_includes(copy, root, (path.parent_path() / source).lexically_normal());
  }
}

void add_exercise_files(Bundle& copy, const std::vector<Exercise>& exercises,
                        bool with_hidden_cases) {
  std::set<fs::path> shipped;
  for (const Exercise& exercise : exercises) shipped.insert(exercise.folder);
  for (const Exercise& exercise : exercises) {
    Chapter chapter(copy, exercise, shipped);
    std::vector<std::string> names{"exercise.toml", "README.md",   "../README.md", "api.hpp",
                                   "starter.cu",    "baseline.cu", "fixtures.cu",  "operator.toml"};
    names.insert(names.end(), exercise.sources.begin(), exercise.sources.end());
    names.insert(names.end(), exercise.data.begin(), exercise.data.end());
    // Every other C++ file in the folder is part of the test or of the demo.
    for (const auto& entry : fs::recursive_directory_iterator(exercise.folder)) {
      const fs::path name = entry.path().lexically_relative(exercise.folder);
      if (name.extension() == ".cpp") names.push_back(name);
    }
    for (const std::string& name : names) chapter.add((exercise.folder / name).lexically_normal());

    if (!with_hidden_cases || !fs::exists(exercise.hidden_cases())) continue;
    add_from_disk(copy, exercise.hidden_cases(), place_in_copy(exercise) / "hidden.cpp");
    for (const std::string& name : names_in("hidden.cpp", read_file(exercise.hidden_cases())))
      chapter.add((exercise.folder / name).lexically_normal());
  }
}

}  // namespace kernelcraft
