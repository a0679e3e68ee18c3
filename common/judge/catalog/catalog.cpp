#include "judge/catalog/catalog.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "judge/catalog/manifest.hpp"

namespace kernelcraft {
namespace {

struct Place {
  fs::path tree;
  fs::path folder;
};

std::map<std::string, Place> places_by_id(const fs::path& root) {
  const fs::path link = root / kPrivateTree;
  if (fs::is_symlink(link) && !fs::exists(link)) {
    throw CourseError(fmt::format(
        "The private exercises in {} are missing. Put that folder back, or remove the link {}.",
        fs::read_symlink(link).string(), link.string()));
  }
  std::map<std::string, Place> places;
  for (const char* tree : {"", kPrivateTree}) {
    for (const fs::path& folder : exercise_folders_in(root / tree)) {
      const auto [other, is_new] = places.emplace(folder.filename(), Place{tree, folder});
      if (is_new) continue;
      throw CourseError(fmt::format("Two exercises have one id: {} and {}.",
                                    other->second.folder.string(), folder.string()));
    }
  }
  if (places.empty()) throw CourseError(fmt::format("{} holds no exercises.", root.string()));
  return places;
}

Exercise exercise_at(const Place& place) {
  Exercise exercise = read_manifest(place.folder);
  exercise.tree = place.tree;
  return exercise;
}

}  // namespace

std::vector<fs::path> exercise_folders_in(const fs::path& tree) {
  std::vector<fs::path> folders;
  std::error_code absent;  // leaves no exercises
  for (const auto& chapter : fs::directory_iterator(tree / "chapters", absent)) {
    if (!chapter.is_directory()) continue;
    for (const auto& entry : fs::directory_iterator(chapter)) {
      if (entry.is_directory() && fs::exists(entry.path() / "exercise.toml"))
        folders.push_back(entry);
    }
  }
  return folders;
}

std::vector<Exercise> all_exercises(const fs::path& root) {
  std::vector<Exercise> exercises;
  for (const auto& [id, place] : places_by_id(root)) {
    try {
      exercises.push_back(exercise_at(place));
    } catch (const CourseError& error) {
      // An exercise that is still being written must not stop work on the others.
      fmt::print(stderr, "warning: {} is left out. {}\n", id, printable(error.what()));
    }
  }
  std::ranges::stable_sort(exercises, {},
                           [](const Exercise& e) { return std::tie(e.chapter, e.order); });
  return exercises;
}

std::vector<std::string> exercise_ids(const fs::path& root) {
  std::vector<std::string> ids;
  for (const auto& [id, place] : places_by_id(root)) ids.push_back(id);
  return ids;
}

Exercise find_exercise(const fs::path& root, const std::string& id) {
  for (const auto& [known, place] : places_by_id(root)) {
    if (known == id) return exercise_at(place);
  }
  throw CourseError(
      fmt::format("There is no exercise \"{}\". Did you mean \"{}\"? ./course list shows them all.",
                  id, nearest(id, exercise_ids(root))));
}

std::vector<Exercise> select_exercises(const fs::path& root, const std::vector<std::string>& ids) {
  if (ids.empty()) return all_exercises(root);
  std::vector<Exercise> exercises;
  exercises.reserve(ids.size());
  for (const std::string& id : ids) exercises.push_back(find_exercise(root, id));
  return exercises;
}

std::vector<fs::path> solutions_of(const fs::path& root, const Exercise& exercise) {
  std::vector<fs::path> solutions;
  for (const char* ending : {".cu", ".tuned.cu"}) {
    const fs::path path =
        root / exercise.tree / "solutions" / exercise.chapter / (exercise.id + ending);
    if (!fs::exists(path)) break;
    solutions.push_back(path);
  }
  return solutions;
}

std::vector<fs::path> rungs_of(const fs::path& root, const Exercise& exercise) {
  std::vector<fs::path> timed_anyway = solutions_of(root, exercise);
  if (timed_anyway.empty()) return {};
  const fs::path folder = timed_anyway.front().parent_path();
  timed_anyway.push_back(exercise.baseline());

  std::vector<fs::path> rungs;
  for (const fs::path& page : fs::directory_iterator(folder)) {
    if (page.extension() != ".md") continue;
    const std::string text = normalize_text(read_file(page));
    bool is_in_section = false;
    for (const std::string_view line : split_lines(text)) {
      if (line.starts_with("## ")) is_in_section = trim(line.substr(3)) == exercise.id;
      const std::size_t link = line.find("](");
      if (!is_in_section || !line.starts_with("| [") || link == std::string_view::npos) continue;
      const std::string_view target = line.substr(link + 2, line.find(')', link) - link - 2);
      const fs::path source = (folder / target).lexically_normal();
      if (source.extension() == ".cu" && std::ranges::count(timed_anyway, source) == 0)
        rungs.push_back(source);
    }
  }
  return rungs;
}

}  // namespace kernelcraft
