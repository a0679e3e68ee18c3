#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/terminal.hpp"
#include "classroom/handout/needed_files.hpp"
#include "classroom/handout/packing.hpp"
#include "classroom/handout/student_copy.hpp"

namespace kernelcraft {
namespace {

// A platform's grader has no solutions either: nothing there hides a file from an answer.
Bundle for_platform(PackKind kind, const fs::path& root, const Assignment& assignment,
                    Bundle copy) {
  const fs::path templates = root / "common/classroom/handout/templates";
  if (kind == PackKind::student) return copy;
  if (kind == PackKind::github) {
    add_from_disk(copy, templates / "github/grade.yml", ".github/workflows/grade.yml");
    return copy;
  }

  Bundle grader;
  for (const auto& [exercise, points, hints] : assignment.exercises) {
    grader["starters/" + exercise.id + ".cu"] = copy.at(place_in_copy(exercise) / "starter.cu");
  }
  for (auto& [path, file] : copy) grader["course" / path] = std::move(file);
  add_from_disk(grader, templates / "grader", "");
  add_from_disk(grader, templates / (kind == PackKind::gradescope ? "gradescope" : "prairielearn"),
                "");
  // The course may itself have come from an archive that lost the permissions.
  for (auto& [path, file] : grader)
    file.is_executable = file.is_executable || file.content.starts_with("#!");
  return grader;
}

}  // namespace

void pack(const Course& course, const Assignment& assignment, PackKind kind, const fs::path& out) {
  const fs::path target = out.has_filename() ? out : out.parent_path();
  if (target.empty()) throw CourseError("Name the folder or the zip to write.");
  if (fs::exists(fs::symlink_status(target))) {
    throw CourseError(
        fmt::format("{} exists already. Remove it, or choose another name.", target.string()));
  }
  if (kind == PackKind::gradescope && target.extension() != ".zip") {
    throw CourseError(
        fmt::format("Gradescope takes a zip, so {} must end in .zip.", target.string()));
  }

  PackNotes notes;
  const bool is_for_students = kind == PackKind::student || kind == PackKind::github;
  const Bundle bundle =
      for_platform(kind, course.root, assignment,
                   student_copy(course.root, assignment, notes, !is_for_students));
  write_bundle(bundle, target);

  // Students never see a grader's files.
  if (is_for_students) {
    for (const std::string& note : notes.withheld) show(fmt::format("Withheld: {}\n", note));
  }
  for (const std::string& warning : notes.warnings) notify("warning: " + warning);
  show(fmt::format("Wrote {}, with {} files.\n", target.string(), bundle.size()));
}

}  // namespace kernelcraft
