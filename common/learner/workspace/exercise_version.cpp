#include "learner/workspace/exercise_version.hpp"

#include <set>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

std::string judging_sources(const Exercise& exercise, const fs::path& folder) {
  if (!fs::is_directory(folder)) return "";
  std::set<fs::path> files(fs::recursive_directory_iterator(folder), {});
  for (const fs::path& other : {exercise.demo(), exercise.peer(), exercise.hidden_cases()})
    files.erase(other);
  if (!exercise.is_timed || exercise.baseline() != exercise.starter())
    files.erase(exercise.starter());
  std::string text;
  for (const fs::path& file : files) {
    const fs::path kind = file.extension();
    if (kind == ".cpp" || kind == ".hpp" || kind == ".h" || kind == ".cu" || kind == ".cuh")
      text += read_file(file);
  }
  return text;
}

}  // namespace

std::string version_of(const Exercise& exercise) {
  std::string text = judging_sources(exercise, exercise.folder);
  if (contains(text, "support/"))
    text += judging_sources(exercise, exercise.folder.parent_path() / "support");
  text += fmt::format("{} {} {} {}", exercise.min_speedup.value_or(0), exercise.call_seconds,
                      join(exercise.nvcc_flags, " "), join(exercise.allowed_options, " "));
  for (const PtxRule& rule : exercise.ptx_rules)
    text += fmt::format(" {} {}", rule.pattern, rule.forbids);
  return fmt::format("{:016x}", stable_hash(text));
}

}  // namespace kernelcraft
