#include <unistd.h>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "classroom/handout/bundle.hpp"
#include "classroom/handout/packing.hpp"
#include "judge/compile/own_files.hpp"
#include "judge/run/backends.hpp"
#include "learner/commands/commands.hpp"
#include "learner/terminal/verdict.hpp"
#include "learner/workspace/starters.hpp"
#include "learner/workspace/workspace.hpp"

namespace kernelcraft {

int submit(const Course& course, const Assignment& assignment, const fs::path& zip) {
  if (zip.extension() != ".zip")
    throw CourseError(fmt::format("{} must end in .zip.", zip.string()));
  const Workspace workspace = Workspace::of(course.root);
  Bundle answers;
  for (const auto& [exercise, points, hints] : assignment.exercises) {
    const fs::path file = workspace.file_of(exercise);
    if (!fs::exists(file)) continue;
    answers[file.filename()] = {read_file(file)};
    for (const auto& [path, text] : own_files_beside(file)) answers[path] = {text};
  }
  if (answers.empty()) {
    const Exercise& first = assignment.exercises.front().exercise;
    throw CourseError(
        fmt::format("There is nothing to hand in yet. ./course check {} makes {}, for you to edit.",
                    first.id, shown(workspace.file_of(first))));
  }
  // First, so that no trouble with the checks can cost a deadline.
  write_bundle(answers, zip);
  show(fmt::format("Wrote {}. Now checking what is in it.\n\n", zip.string()));

  const Style style = Style::for_descriptor(STDOUT_FILENO);
  Status overall = Status::passed;
  std::string summary;
  for (const auto& [exercise, points, hints] : assignment.exercises) {
    const fs::path file = workspace.file_of(exercise);
    Status status = Status::failed;
    std::string remark = fmt::format("  There is no {}.", shown(file));
    if (answers.contains(file.filename())) {
      Result result =
          judge_fully(course, exercise, compile_answer(course, exercise, file), std::nullopt);
      result.repeat_command = fmt::format("./course check {} --seed {}", exercise.id, result.seed);
      show(render_verdict(result, style) + "\n");
      status = result.status();
      const bool is_untouched = normalize_text(answers[file.filename()].content) ==
                                published_starter(course.root, exercise);
      remark = is_untouched ? "  It is still the starter." : "";
    }
    summary += fmt::format("  {}  {}{}\n", style.mark(status), exercise.id, remark);
    if (status != Status::passed && overall != Status::failed) overall = status;
  }
  show(fmt::format("{}\n{}\nHand in {}. Nothing has been sent.\n",
                   style.bold(printable(assignment.title)), summary, zip.string()));
  return exit_status(overall);
}

}  // namespace kernelcraft
