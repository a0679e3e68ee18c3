#pragma once

#include <filesystem>
#include <optional>

#include "judge/catalog/exercise.hpp"

namespace kernelcraft {

// The learner's own files. Nothing here ever overwrites or removes one without a backup.
class Workspace {
 public:
  Workspace(std::filesystem::path course_root, std::filesystem::path folder)
      : root_(std::move(course_root)), folder_(std::move(folder)) {}

  // `root`/workspace, unless KERNELCRAFT_WORKSPACE names another folder.
  static Workspace of(const std::filesystem::path& root);

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path progress_file() const { return folder_ / "progress.json"; }
  std::filesystem::path attempts_folder() const { return folder_ / "attempts"; }
  std::filesystem::path report_file() const { return folder_ / "report.html"; }
  std::filesystem::path host_file() const { return folder_ / "remote.json"; }
  std::filesystem::path returned_folder() const { return folder_ / "from-host"; }
  std::filesystem::path file_of(const Exercise& exercise) const;

  // Where `inspect` leaves nvcc's files. They are no work of the learner's, and get no backup.
  std::filesystem::path artefacts_of(const Exercise& exercise) const {
    return folder_ / "inspect" / exercise.id;
  }

  // Copies the starter if the learner has no file yet, and returns the file.
  std::filesystem::path open(const Exercise& exercise) const;

  // Puts the starter back. Returns the backup, unless there was no work to keep.
  std::optional<std::filesystem::path> reset(const Exercise& exercise) const;

  // Resets a file that is an earlier starter, untouched. Returns the backup if it did.
  std::optional<std::filesystem::path> refresh(const Exercise& exercise) const;

 private:
  std::filesystem::path root_;
  std::filesystem::path folder_;
};

}  // namespace kernelcraft
