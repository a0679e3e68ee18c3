#include <algorithm>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "classroom/commands/commands.hpp"
#include "classroom/commands/old_folder.hpp"
#include "classroom/export/wording.hpp"
#include "classroom/intake/intake.hpp"
#include "classroom/intake/submission_store.hpp"
#include "classroom/sandbox/slurm.hpp"
#include "classroom/scoring/counting.hpp"
#include "classroom/scoring/standings.hpp"
#include "classroom/similarity/similarity.hpp"
#include "judge/catalog/catalog.hpp"
#include "learner/commands/commands.hpp"

namespace kernelcraft {
namespace {

void show_lines(const std::string& heading, const std::vector<std::string>& lines) {
  if (lines.empty()) return;
  show(heading + "\n");
  for (const std::string& line : lines) show(fmt::format("  {}\n", printable(line)));
}

// A folder keeps every submission, so another assignment's would be mixed in for good.
void require_same_assignment(const Assignment& assignment, const fs::path& out) {
  const std::optional<returns::ClassStandings> before = returns::load_standings(out);
  if (!before || before->title == assignment.title) return;
  std::vector<std::string> ids;
  ids.reserve(assignment.exercises.size());
  for (const AssignedExercise& each : assignment.exercises) ids.push_back(each.exercise.id);
  if (std::ranges::is_permutation(ids, before->exercises)) {
    return notify(printable(fmt::format(
        "This folder has the submissions to \"{}\", which now count for \"{}\". If that is another "
        "assignment, grade it into a folder of its own.",
        before->title, assignment.title)));
  }
  throw CourseError(printable(
      fmt::format("{} holds the grades of \"{}\". Give each assignment a folder of its own.",
                  shown(out), before->title)));
}

void add_batch(const AnswerFinder& finder, const Assignment& assignment,
               const GradeRequest& request, const ReturnInputs& inputs) {
  const GradingOptions& options = request.grading;
  const TempDir staging;
  Submissions batch = take_in(finder, assignment, options.source, request.is_one_submission,
                              staging.path(), options.out);
  if (request.returning.roster) returns::note_lateness(batch.all, assignment, inputs.roster);
  show(fmt::format(
      "{} is {}: {}.\n", printable(shown(options.source)), batch.layout,
      counted(std::ranges::count(batch.all, false, &Submission::is_stray), "submission")));
  store_submissions(options.out, options.source, std::move(batch.all));
}

void conclude(const Gradebook& gradebook, const Returned& returned) {
  const std::vector<Grade>& grades = gradebook.grades;
  show_lines("Changed since the last run:", returned.changes);
  for (const std::string& notice : gradebook.notices) show(printable(notice) + "\n");
  std::vector<std::string> absent;
  for (const auto& [grade, reason] : returns::left_out(gradebook)) {
    const bool only_waits =
        returns::status_of(*grade) == "pending" || returns::status_of(*grade) == "rerun";
    if (!only_waits) absent.push_back(name_with_id(grade->student) + " " + reason);
  }
  show_lines("Left out of the imports:", absent);

  const auto report = [&](const auto& holds, const char* what) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(grades, holds));
    if (count > 0) show(fmt::format("{} {}.\n", counted(count, "student"), what));
  };
  report([](const Grade& grade) { return grade.is_held(); },
         "held back. docs/returning-grades.md says how to settle each case");
  report([](const Grade& grade) { return grade.needs_rerun(); },
         "without a score, because an answer could not be judged. Run the same command again");
  report([](const Grade& grade) { return grade.has_score() && grade.waiting() > 0; },
         "with points that wait for a GPU. Run the same command on one");
  report([](const Grade& grade) { return grade.days_late > 0; }, "with late work");
  report([](const Grade& grade) { return grade.needs_review(); }, "flagged for your review");

  bool was_simulated = false;
  std::string first_fault;
  for (const Grade& grade : grades) {
    for (const Mark& mark : grade.marks) {
      was_simulated |=
          mark.result && mark.result->backend == Backend::sim && mark.possible.speed > 0;
      if (mark.state == Mark::State::rerun && first_fault.empty()) first_fault = mark.note;
    }
  }
  if (was_simulated && gradebook.assignment.without_gpu == WithoutGpu::efficiency) {
    show("Where no GPU measured, the points for speed follow the simulator's efficiency checks.\n");
  }
  if (!first_fault.empty()) notify(printable(first_fault));
  for (const fs::path& file : returned.files) show(fmt::format("  {}\n", shown(file)));
}

}  // namespace

int grade_command(const Course& course, const Assignment& assignment, const GradeRequest& request) {
  const GradingOptions& options = request.grading;
  if (fs::weakly_canonical(options.source / "") == fs::weakly_canonical(options.out / "")) {
    throw CourseError("--out must be another folder than the submissions'.");
  }
  const ReturnInputs inputs = read_inputs(course.root, assignment, request.returning);
  if (!fs::exists(options.source)) {
    throw CourseError(fmt::format("{} does not exist.", options.source.string()));
  }
  fs::create_directories(options.out);
  // Shares judge side by side, but take turns to add to the folder.
  std::optional<FileLock> lock(std::in_place, options.out / "lock",
                               [] { notify("Waiting for another run that writes there."); });
  require_same_assignment(assignment, options.out);
  if (returns::upgrade_old_folder(options.out, assignment, inputs.roster)) {
    show(fmt::format("This folder has an older format. Its reports and verdicts are kept in {}.\n",
                     shown(options.out / "before-upgrade")));
  }
  const AnswerFinder finder(all_exercises(course.root));
  add_batch(finder, assignment, request, inputs);
  std::vector<HandIn> attempts = attempts_in(options.out, finder, assignment);
  const returns::Enrolment enrolment =
      returns::enrol(assignment, attempts, inputs.roster, inputs.adjustments);
  remember(inputs);
  for (const std::string& remark : inputs.remarks) show(printable(remark) + "\n");
  if (request.is_share) lock.reset();

  if (request.slurm_tasks > 0) {
    build_for_grading(course, assignment);
    const auto [array, merge] = submit_to_slurm(request.own_command, request.slurm_tasks,
                                                options.out, request.sbatch_options);
    show(fmt::format("Slurm's job {} grades them, and job {} then writes {}.\n", array, merge,
                     shown(options.out / "grades.csv")));
    return kExitPassed;
  }

  const GradingCounts counts = grade_answers(course, assignment, attempts, options);
  show(fmt::format("{} judged, and {} kept from before.\n", counted(counts.judged, "answer"),
                   counts.kept));
  for (const std::string& id : counts.unrefereed)
    notify(
        fmt::format("warning: No referee can confirm the results of {}. See docs/grading.md.", id));
  if (!request.is_share) {
    Gradebook gradebook = returns::count_attempts(assignment, enrolment, inputs.adjustments);
    flag_similar(gradebook, course.root);
    const Returned returned = write_returns(gradebook, inputs, request.returning);
    conclude(gradebook, returned);
  }
  return counts.left == 0 ? kExitPassed : kExitBroken;
}

}  // namespace kernelcraft
