#include "classroom/sandbox/exercise_files.hpp"

#include <algorithm>

#include "base/files.hpp"

namespace kernelcraft {

std::vector<fs::path> files_of(const Exercise& exercise) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& folder : fs::directory_iterator(exercise.folder.parent_path())) {
    const bool is_anothers =
        folder != exercise.folder && fs::exists(folder.path() / "exercise.toml");
    if (!folder.is_directory() || is_anothers) continue;
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder)) {
      const fs::path kind = file.path().extension();
      if (file.is_regular_file() && kind != ".md" && kind != ".svg") files.push_back(file);
    }
  }
  return files;
}

std::vector<fs::path> files_in_sight_of_answers(const Exercise& exercise) {
  std::vector<fs::path> files = files_of(exercise);
  std::erase_if(files, [&](const fs::path& file) {
    const bool is_supplied = std::ranges::count(exercise.sources, file.filename().string()) > 0;
    const fs::path kind = file.extension();
    return !is_supplied && (kind == ".cu" || kind == ".cpp" || kind == ".toml");
  });
  return files;
}

}  // namespace kernelcraft
