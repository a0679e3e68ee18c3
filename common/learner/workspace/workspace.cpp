#include "learner/workspace/workspace.hpp"

#include <cstdlib>

#include "base/files.hpp"
#include "learner/workspace/starters.hpp"

namespace kernelcraft {

Workspace Workspace::of(const fs::path& root) {
  const char* chosen = std::getenv("KERNELCRAFT_WORKSPACE");
  const bool is_chosen = chosen != nullptr && *chosen != '\0';
  return {root, is_chosen ? fs::absolute(chosen) : root / "workspace"};
}

fs::path Workspace::file_of(const Exercise& exercise) const {
  return folder_ / (exercise.id + ".cu");
}

fs::path Workspace::open(const Exercise& exercise) const {
  fs::path file = file_of(exercise);
  // An editor that saves by renaming may put the file back between these two steps.
  if (!fs::exists(file)) write_file(file, published_starter(root_, exercise), IfExists::keep);
  return file;
}

std::optional<fs::path> Workspace::reset(const Exercise& exercise) const {
  const std::string starter = published_starter(root_, exercise);
  const std::string work = read_file(open(exercise));
  if (work == starter) return std::nullopt;

  fs::path backup = write_numbered_file(folder_ / "backups", exercise.id, ".cu", work);
  write_file(file_of(exercise), starter);
  return backup;
}

std::optional<fs::path> Workspace::refresh(const Exercise& exercise) const {
  return was_once_the_starter(exercise, file_of(exercise)) ? reset(exercise) : std::nullopt;
}

}  // namespace kernelcraft
