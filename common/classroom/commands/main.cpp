// Parses the command line of the commands for a class. They are a program of their own, so that
// learners need neither build them nor have libarchive and ICU.

#include <regex>

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/program.hpp"
#include "classroom/commands/commands.hpp"
#include "classroom/handout/packing.hpp"
#include "learner/commands/commands.hpp"

namespace kernelcraft {
namespace {

struct Options {
  std::vector<std::string> ids;
  std::string assignment;
  std::string source;
  std::string out;
  std::string backend;
  std::string share;
  std::optional<std::string> roster;
  std::optional<std::string> adjustments;
  std::uint64_t memory_mib = Limits().memory_bytes >> 20;
  std::vector<fs::path> folders;
  std::optional<std::string> rules;
  bool is_built = false;
  PackKind pack_kind = PackKind::student;
  GradeRequest grade;
};

void add_assignment(CLI::App& command, Options& o) {
  command.add_option("--assignment", o.assignment, "The assignment's file")
      ->excludes(
          command.add_option("--exercises", o.ids, "Or just its exercises, with their own points")
              ->delimiter(',')
              ->allow_extra_args(false));
}

// A student's copy of the course brings its own.
Assignment chosen_assignment(const Course& course, const Options& o) {
  if (!o.ids.empty()) return assignment_of(course.root, o.ids);
  if (!o.assignment.empty()) return read_assignment(course.root, o.assignment);
  const fs::path own = course.root / "assignment.toml";
  if (fs::exists(own)) return read_assignment(course.root, own);
  throw CourseError("Say what was set, with --assignment FILE or --exercises ID,ID.");
}

CLI::App& declare_grade(CLI::App& app, Options& o) {
  CLI::App& grade =
      *app.add_subcommand("grade", "Grade one submission, a folder of them, or an LMS's download");
  GradingOptions& grading = o.grade.grading;
  grade.add_option("PATH", o.source, "What was handed in")->required();
  add_assignment(grade, o);
  grade.add_option("--out", o.out, "The folder for results. A later run adds to it")->required();
  grade.add_option("--backend", o.backend, "Left out: every GPU, or else the simulator")
      ->check(CLI::IsMember({"gpu", "sim"}));
  grade.add_option("--roster", o.roster, "A class list, Canvas gradebook or Moodle worksheet");
  ReturnOptions& returning = o.grade.returning;
  grade.add_option("--encoding", returning.encoding, "That of the roster, if it is not Unicode");
  grade.add_option("--columns", returning.columns,
                   "A list's headings: last=Nachname,first=Vorname");
  grade.add_option("--column", returning.column,
                   "The assignment's heading in the Canvas gradebook");
  grade.add_option("--adjustments", o.adjustments, "Penalties, excuses, teams and overrides");
  grade.add_flag("--no-build", o.is_built, "Build nothing, because an earlier run has");
  grade.add_flag("--anonymous", o.grade.returning.anonymous, "No names on the leaderboard");
  grade.add_flag("--one", o.grade.is_one_submission,
                 "PATH is one student's, whatever it looks like");
  grade.add_flag("--platform-isolates", grading.platform_isolates,
                 "Use no sandbox, because this job has a container to itself");
  grade.add_option("--jobs", grading.jobs, "Answers at once. Left out: one for each core")
      ->check(CLI::Range(1, 4096));
  grade.add_option("--memory", o.memory_mib, "MiB for each answer")
      ->check(CLI::Range(256, 1 << 20));
  auto* slurm = grade
                    .add_option("--slurm", o.grade.slurm_tasks,
                                "Submit this many Slurm tasks. Options for sbatch follow --")
                    ->check(CLI::Range(1, 10000));
  auto* share =
      grade.add_option("--share", o.share, "I/N: judge only the I-th of N shares of the class");
  grade
      .add_flag("--merge", grading.judges_nothing,
                "Judge nothing, and report what the shares stored")
      ->excludes(slurm, share);
  share->excludes(slurm);
  return grade;
}

Share parse_share(const std::string& text) {
  std::smatch parts;
  if (std::regex_match(text, parts, std::regex(R"(([1-9]\d{0,5})/(\d{1,6}))"))) {
    const Share share{std::stoul(parts[1]) - 1, std::stoul(parts[2])};
    if (share.index < share.count) return share;
  }
  throw CourseError("--share takes I/N with I from 1 to N, such as 2/8, not \"" + text + "\".");
}

// Past the launcher, which would choose a toolchain for the node and build the shared folder anew.
std::vector<std::string> without_slurm(const Course& course,
                                       const std::vector<std::string>& words) {
  std::vector<std::string> command{course.build_dir / "kernelcraft-teach"};
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--slurm") {
      ++i;
    } else if (!words[i].starts_with("--slurm=")) {
      command.push_back(words[i]);
    }
  }
  command.emplace_back("--no-build");
  return command;
}

GradeRequest grade_request(const Options& o) {
  GradeRequest request = o.grade;
  request.grading.source = fs::absolute(o.source).lexically_normal();
  request.grading.out = request.returning.out = fs::absolute(o.out).lexically_normal();
  request.grading.limits.memory_bytes = o.memory_mib << 20;
  if (!o.backend.empty())
    request.grading.backend = o.backend == "sim" ? Backend::sim : Backend::gpu;
  if (o.roster) request.returning.roster = *o.roster;
  if (o.adjustments) request.returning.adjustments = *o.adjustments;
  request.is_share = !o.share.empty();
  if (request.is_share) request.grading.share = parse_share(o.share);
  return request;
}

int dispatch(std::vector<std::string> words) {
  Course course = Course::of_this_program();
  Options o;
  CLI::App app("Kernelcraft for a class. docs/teaching.md explains it.", "./course");
  app.require_subcommand(1);
  const CLI::App& grade = declare_grade(app, o);

  CLI::App& packing =
      *app.add_subcommand("pack", "Make the students' copy, or a platform's grader");
  add_assignment(packing, o);
  packing
      .add_option("--for", o.pack_kind, "student (the default), gradescope, prairielearn or github")
      ->transform(CLI::CheckedTransformer(
                      std::map<std::string, PackKind>{{"student", PackKind::student},
                                                      {"gradescope", PackKind::gradescope},
                                                      {"prairielearn", PackKind::prairielearn},
                                                      {"github", PackKind::github}})
                      .description(""));
  packing.add_option("--out", o.out, "Where to put it")->required();

  CLI::App& submitting =
      *app.add_subcommand("submit", "Check your answers, and bundle them to hand in");
  add_assignment(submitting, o);
  submitting.add_option("--out", o.out, "The bundle. Left out: submission.zip");

  CLI::App& term = *app.add_subcommand("term", "Merge graded assignments into a term's gradebook");
  term.add_option("FOLDER", o.folders, "The --out folders of ./course grade")->required();
  term.add_option("--rules", o.rules, "Slip days and excuses");
  term.add_option("--out", o.out, "The CSV file to write")->required();

  if (const auto divider = std::ranges::find(words, "--"); divider != words.end()) {
    o.grade.sbatch_options.assign(divider + 1, words.end());
    words.erase(divider, words.end());
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw CourseError(std::string(error.what()) + "\n--help explains the command.");
  }
  if (!o.grade.sbatch_options.empty() && o.grade.slurm_tasks == 0) {
    throw CourseError("What follows -- is for sbatch, and needs --slurm.");
  }

  if (term.parsed()) return term_command(o.folders, o.rules, o.out);
  course.is_built = o.is_built;
  const Assignment assignment = chosen_assignment(course, o);
  if (grade.parsed()) {
    o.grade.own_command = without_slurm(course, words);
    return grade_command(course, assignment, grade_request(o));
  }
  if (submitting.parsed())
    return submit(course, assignment, o.out.empty() ? "submission.zip" : o.out);
  pack(course, assignment, o.pack_kind, o.out);
  return kExitPassed;
}

}  // namespace
}  // namespace kernelcraft

// NOLINTNEXTLINE(bugprone-exception-escape): only reporting an error could throw
int main(int argc, char** argv) {
  return kernelcraft::run_as_program(
      [&] { return kernelcraft::dispatch({argv + 1, argv + argc}); });
}
