#include "judge/catalog/scaffold.hpp"

#include <algorithm>
#include <regex>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/catalog/manifest.hpp"

namespace kernelcraft {
namespace {

struct Planned {
  std::string model;       // its name in tools/new-exercise, without ".in"
  fs::path path;           // inside the tree
  bool is_shared = false;  // by the chapter, which may have it already
};

// Both names become those of build targets, and "support" is a chapter's own folder.
void require_plain_names(const NewExercise& wanted) {
  constexpr std::size_t kLongestName = 40;
  const auto fits = [](const std::string& name, const char* pattern) {
    return name.size() <= kLongestName && std::regex_match(name, std::regex(pattern));
  };
  if (!fits(wanted.id, "[a-z][a-z0-9]*(-[a-z0-9]+)*") || wanted.id == "support") {
    throw CourseError(fmt::format(
        "\"{}\" cannot be an id. Use up to {} small letters, digits and single hyphens, as in "
        "\"box-blur\", but not \"support\".",
        printable(wanted.id), kLongestName));
  }
  if (!fits(wanted.chapter, "[0-9]{2}(-[a-z0-9]+)+")) {
    throw CourseError(
        fmt::format("\"{}\" cannot name a chapter. Use two digits and a name, as in \"90-extra\".",
                    printable(wanted.chapter)));
  }
}

// The folder that is to hold chapters/, solutions/ and tests/.
fs::path chosen_tree(const fs::path& root, const NewExercise& wanted) {
  if (!wanted.private_folder) return root;
  if (wanted.private_folder->empty()) throw CourseError("--in needs the name of a folder.");
  fs::path folder = fs::weakly_canonical(fs::absolute(*wanted.private_folder));
  if (!folder.has_filename()) folder = folder.parent_path();  // it ended in a slash
  if (fs::exists(folder) && !fs::is_directory(folder)) {
    throw CourseError(fmt::format("{} is not a folder.", folder.string()));
  }
  const fs::path link = root / kPrivateTree;
  if (fs::exists(link)) {
    if (fs::canonical(link) == folder) return folder;
    throw CourseError(fmt::format(
        "This course's private exercises are in {}, and it can have only one such folder. Use that "
        "one, or remove the link {}.",
        fs::canonical(link).string(), link.string()));
  }
  const auto holds = [](const fs::path& outer, const fs::path& inner) {
    return *inner.lexically_relative(outer).begin() != "..";
  };
  if (holds(fs::canonical(root), folder) || holds(folder, fs::canonical(root))) {
    throw CourseError(
        fmt::format("{} must lie outside the course, and must not contain it.", folder.string()));
  }
  return folder;
}

std::vector<Planned> files_of(const NewExercise& wanted) {
  const fs::path chapter = fs::path("chapters") / wanted.chapter;
  const fs::path solutions = fs::path("solutions") / wanted.chapter;
  std::vector<Planned> files{{"lesson.md", chapter / "README.md", true},
                             {"solutions.md", solutions / "README.md", true},
                             {"solution.cu", solutions / (wanted.id + ".cu")}};
  const auto add = [&](const fs::path& folder, std::initializer_list<const char*> names) {
    for (const char* name : names) files.push_back({name, folder / wanted.id / name});
  };
  add("tests/right", {"grid-stride.cu"});
  add("tests/wrong", {"mistakes.toml"});
  // The manifest comes last, because it is what makes a folder an exercise.
  add(chapter, {"README.md", "api.hpp", "starter.cu", "test.cpp", "exercise.toml"});
  return files;
}

}  // namespace

std::vector<fs::path> scaffold(const fs::path& root, const NewExercise& wanted) {
  require_plain_names(wanted);
  std::vector<Exercise> existing = all_exercises(root);
  const fs::path tree = chosen_tree(root, wanted);
  const bool is_unlinked = wanted.private_folder && !fs::exists(root / kPrivateTree);
  if (is_unlinked) {
    for (const fs::path& folder : exercise_folders_in(tree))
      existing.push_back(read_manifest(folder));
  }
  int order = 1;
  for (const Exercise& other : existing) {
    if (other.id == wanted.id) {
      throw CourseError(fmt::format("There is an exercise \"{}\" already, in {}.", other.id,
                                    other.folder.string()));
    }
    if (other.chapter == wanted.chapter) order = std::max(order, other.order + 1);
  }

  std::vector<std::pair<fs::path, std::string>> contents;
  for (const auto& [model, path, is_shared] : files_of(wanted)) {
    if (fs::exists(tree / path)) {
      if (is_shared) continue;
      throw CourseError(fmt::format("{} is in the way.", (tree / path).string()));
    }
    std::string text = read_file(root / "tools/new-exercise" / (model + ".in"));
    text = replace_all(replace_all(text, "@ID@", wanted.id), "@CHAPTER@", wanted.chapter);
    contents.emplace_back(tree / path, replace_all(text, "@ORDER@", std::to_string(order)));
  }

  std::vector<fs::path> written;
  for (const auto& [path, text] : contents) {
    if (write_file(path, text, IfExists::keep)) written.push_back(path);
  }
  if (is_unlinked) fs::create_directory_symlink(tree, root / kPrivateTree);
  return written;
}

}  // namespace kernelcraft
