#include "learner/workspace/starters.hpp"

#include <unistd.h>

#include <optional>

#include "base/files.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

std::optional<std::string> committed_starter(const Exercise& exercise) {
  // Git's warnings must not become part of the file. Where git is not installed, this fails too.
  const Exit git =
      run({.arguments = {"/bin/sh", "-c", "exec git show HEAD:./starter.cu 2>/dev/null"},
           .directory = exercise.folder,
           .time_limit = Seconds(10)});
  return git.succeeded() ? std::optional(git.output) : std::nullopt;
}

// Keeps a copy of the starter as it was at its first use. The copy bears the date of api.hpp, so
// that it lapses when a later release is unpacked over this one.
std::string first_seen_starter(const fs::path& root, const Exercise& exercise) {
  const fs::path copy = root / ".pristine/first-seen" / (exercise.id + ".cu");
  std::error_code ignored;
  const auto release = fs::last_write_time(exercise.folder / "api.hpp", ignored);
  if (fs::exists(copy) && fs::last_write_time(copy) == release) return read_file(copy);

  std::string starter = read_file(exercise.starter());
  if (access(root.c_str(), W_OK) == 0) {
    write_file(copy, starter);
    fs::last_write_time(copy, release, ignored);
  }
  return starter;
}

}  // namespace

std::string published_starter(const fs::path& root, const Exercise& exercise) {
  // An archive carries a second copy. A clone has its history. A plain download has neither.
  const fs::path second_copy = root / ".pristine" / (exercise.id + ".cu");
  if (fs::exists(second_copy)) return normalize_text(read_file(second_copy));
  const bool is_download = !fs::exists(root / ".git") && exercise.tree.empty();
  if (is_download) return normalize_text(first_seen_starter(root, exercise));
  const std::optional<std::string> committed = committed_starter(exercise);
  return normalize_text(committed ? *committed : read_file(exercise.starter()));
}

bool starter_was_edited(const fs::path& root, const Exercise& exercise) {
  return normalize_text(read_file(exercise.starter())) != published_starter(root, exercise);
}

bool was_once_the_starter(const Exercise& exercise, const fs::path& file) {
  constexpr const char* kFind = R"(exec 2>/dev/null; blob=$(git hash-object --stdin <"$0") && )"
                                R"(git log -1 --format=%h -s --find-object="$blob" -- starter.cu)";
  const Exit git = run({.arguments = {"/bin/sh", "-c", kFind, fs::absolute(file)},
                        .directory = exercise.folder,
                        .time_limit = Seconds(10)});
  return git.succeeded() && !git.output.empty();
}

}  // namespace kernelcraft
