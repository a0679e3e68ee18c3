// The commands that a learner uses on one exercise.

#include <unistd.h>

#include <algorithm>
#include <ctime>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/run/backends.hpp"
#include "judge/run/gpu_models.hpp"
#include "learner/commands/commands.hpp"
#include "learner/terminal/json.hpp"
#include "learner/terminal/tables.hpp"
#include "learner/terminal/verdict.hpp"
#include "learner/terminal/warnings.hpp"
#include "learner/workspace/editor.hpp"
#include "learner/workspace/exercise_version.hpp"
#include "learner/workspace/lesson.hpp"
#include "learner/workspace/starters.hpp"

namespace kernelcraft {
namespace {

std::vector<fs::path> required_solutions(const Context& context, const Exercise& exercise) {
  std::vector<fs::path> solutions = solutions_of(context.course.root, exercise);
  if (solutions.empty()) {
    throw CourseError(fmt::format("This copy of the course has no solution for {}.", exercise.id));
  }
  return solutions;
}

std::string repeat_command(const Context& context, const AnswerChoice& choice,
                           const Result& result) {
  const std::string launcher = shown(context.course.root / "course");
  std::string command = fmt::format(
      "{} check {}", shell_quote(launcher == "course" ? "./course" : launcher), result.exercise);
  if (choice.file) command += " --file " + shell_quote(*choice.file);
  if (choice.solution) command += " --solution";
  if (choice.starter) command += " --starter";
  if (context.host) command += " --on " + shell_quote(context.host->name);
  if (result.backend == Backend::sim) {
    command += " --backend sim";
  } else if (!context.host && fs::exists(context.workspace.host_file())) {
    command += " --here";
  }
  return fmt::format("{} --seed {}", command, result.seed);
}

std::string case_options(const std::string& test_case, const std::string& size) {
  if (test_case.empty()) return "";
  return " --case " + shell_quote(test_case) + (size.empty() ? "" : " --size " + shell_quote(size));
}

void warn_of_starter_edit(const Context& context, const Exercise& exercise) {
  if (!starter_was_edited(context.course.root, exercise)) return;
  warn_learner(fmt::format(
      "{} has been edited, but that is the course's file, and changes to it are not checked.\n"
      "Your own copy is {}. Move your work there.",
      shown(exercise.starter()), shown(context.workspace.open(exercise))));
}

// The starter is often the baseline, so an edit to it must not move the gate.
std::optional<Compilation> undo_starter_edit(const Context& context, const Exercise& exercise) {
  if (!exercise.is_timed || exercise.baseline() != exercise.starter()) return std::nullopt;
  if (!starter_was_edited(context.course.root, exercise)) return std::nullopt;

  const TempDir folder;
  write_file(folder.path() / "starter.cu", published_starter(context.course.root, exercise));
  return compile_module(context.course, exercise, folder.path() / "starter.cu");
}

// A file that cannot be written must not hide the verdict.
void try_to_record(const char* where, const std::function<void()>& record) {
  try {
    record();
  } catch (const CourseError& error) {
    warn_learner(fmt::format("This verdict is not recorded in your {}. {}", where, error.what()));
  }
}

void record(const Context& context, const Result& result, const std::string& source,
            const std::string& version) {
  if (result.status() == Status::skipped) return;
  try_to_record("progress", [&] {
    context.progress.update(result.exercise, [&](Standing& standing) {
      const bool is_from_gpu = result.backend == Backend::gpu && !result.device.empty();
      standing.record(result.status() == Status::passed, result.earns_gold(), is_from_gpu,
                      read_file(result.source), version);
    });
  });
  try_to_record("attempts", [&] {
    context.attempts.update(result.exercise, [&](History& history) {
      history.add(result, source, std::time(nullptr));
    });
  });
}

std::string render_introduction(const Context& context, const Exercise& exercise) {
  const LessonSection lesson = lesson_section(exercise);
  const std::vector<Exercise> exercises = all_exercises(context.course.root);
  return fmt::format(
      "{}\n{}\n  lesson  {}:{}, or ./course lesson {}\n  task    {}\n  edit    {}\n\n",
      render_progress(exercises, standings_of(context, exercises)),
      context.style.bold(exercise.title), shown(lesson.page), lesson.line, exercise.id,
      shown(exercise.task()), shown(context.workspace.open(exercise)));
}

fs::path own_answer(const Context& context, const Exercise& exercise) {
  if (const std::optional<fs::path> backup = context.workspace.refresh(exercise)) {
    warn_learner(
        fmt::format("You had not edited {}, so it is now the course's newer starter. "
                    "The old one is kept in {}.",
                    shown(context.workspace.file_of(exercise)), shown(*backup)));
  }
  fs::path file = context.workspace.open(exercise);
  try {
    prepare_editor(context.course, context.workspace.folder(), exercise);
  } catch (const CourseError& error) {
    warn_learner(fmt::format("Your editor may not understand this file. {}", error.what()));
  }
  return file;
}

}  // namespace

Exercise chosen_exercise(const Context& context, const std::string& id) {
  if (!id.empty()) return find_exercise(context.course.root, id);
  const std::vector<Exercise> exercises = all_exercises(context.course.root);
  Standings standings = context.progress.read();
  const auto open = std::ranges::find_if(exercises, [&](const Exercise& exercise) {
    return standings[exercise.id].state != State::passed;
  });
  return open == exercises.end() ? exercises.back() : *open;
}

fs::path chosen_source(const Context& context, const Exercise& exercise,
                       const AnswerChoice& choice) {
  if (choice.file) return *choice.file;
  if (choice.solution) return required_solutions(context, exercise).back();
  return choice.starter ? exercise.starter() : own_answer(context, exercise);
}

Result judge_here(const Context& context, const Exercise& exercise, const fs::path& file,
                  const Checking& checking, bool observes) {
  Activity activity("Checking");
  if (is_smart_terminal(STDERR_FILENO)) activity.update(printable(shown(file)));
  const auto show_finished = [&](const Check& check) {
    activity.add_line(render_check_line(check, Style::for_descriptor(STDERR_FILENO)));
  };
  const Answer answer = compile_answer(context.course, exercise, file);
  std::ranges::for_each(answer.checks, show_finished);

  Judging judging{.observes = observes, .all_sizes = checking.all_sizes};
  judging.only_case = checking.only_case;
  judging.only_size = checking.only_size;
  judging.on_check = show_finished;
  judging.gpu_model = checking.gpu_model;
  if (checking.seed) judging.seed = *checking.seed;
  const std::optional<Compilation> baseline = undo_starter_edit(context, exercise);
  if (baseline) judging.baseline_module = baseline->output();

  return judge_fully(context.course, exercise, answer, checking.backend, judging);
}

Result check_answer(const Context& context, const AnswerChoice& choice, Checking checking) {
  const Exercise exercise = chosen_exercise(context, choice.id);
  checking.gpu_model = checking.model_name
                           ? load_gpu_model(context.course.root, *checking.model_name)
                           : default_gpu_model(context.course.root);
  const fs::path file = chosen_source(context, exercise, choice);
  // Read now, because the learner may go on editing during the check.
  const std::string source = choice.is_learners_own() ? source_as_shown(file) : "";
  const std::string version = version_of(exercise);
  warn_of_starter_edit(context, exercise);
  Result result = (context.host ? judge_on_host : judge_here)(
      context, exercise, file, checking, choice.is_learners_own() || checking.shows_counts);
  result.repeat_command = repeat_command(context, choice, result);
  if (checking.all_sizes) result.repeat_command += " --all-sizes";
  if (checking.model_name)
    result.repeat_command += " --gpu-model " + shell_quote(*checking.model_name);
  if (const auto& call = result.failed_call; call && !call->test_case.empty()) {
    result.case_command =
        result.repeat_command + case_options(call->test_case, call->stands_alone ? call->size : "");
  }
  result.repeat_command += case_options(checking.only_case, checking.only_size);
  // One case says nothing about the exercise.
  if (choice.is_learners_own() && checking.only_case.empty())
    record(context, result, source, version);
  return result;
}

Standings standings_of(const Context& context, const std::vector<Exercise>& exercises) {
  Standings standings = context.progress.read();
  for (const Exercise& exercise : exercises) {
    Standing& standing = standings[exercise.id];
    standing.is_outdated =
        standing.state == State::passed && standing.exercise_version != version_of(exercise);
  }
  return standings;
}

int check_command(const Context& context, const AnswerChoice& choice, const Checking& checking,
                  bool json) {
  const Result result = check_answer(context, choice, checking);
  show(json ? result_json(result) : render_verdict(result, context.style));
  if (checking.shows_counts) show(compare_counts(context, result));
  return exit_status(result.status());
}

int status_command(const Context& context) {
  const Exercise exercise = chosen_exercise(context, "");
  show(render_introduction(context, exercise));
  return check_command(context, {exercise.id}, {}, false);
}

int list_command(const Context& context, bool json) {
  const std::vector<Exercise> exercises = all_exercises(context.course.root);
  const Standings standings = standings_of(context, exercises);
  show(json ? list_json(exercises, standings) : render_list(exercises, standings, context.style));
  return kExitPassed;
}

std::string next_hints(const Context& context, const Exercise& exercise,
                       const std::function<std::string(const std::string&)>& lay_out) {
  const int count = static_cast<int>(exercise.hints.size());
  if (count == 0) return fmt::format("{} has no hints.\n", exercise.id);
  const Standing standing = context.progress.update(exercise.id, [&](Standing& changed) {
    changed.hints_shown = std::min(changed.hints_shown, count - 1) + 1;
  });
  std::string text;
  for (int i = 0; i < standing.hints_shown; ++i) {
    text += context.style.bold(fmt::format("Hint {} of {}", i + 1, count)) + "\n" +
            indented(lay_out(exercise.hints[i]), 2) + "\n";
  }
  if (standing.hints_shown < count) return text + "Ask again for a stronger hint.\n";
  if (solutions_of(context.course.root, exercise).empty()) return text;
  return text +
         fmt::format("That was the last. ./course solution {} shows an answer.\n", exercise.id);
}

int hint_command(const Context& context, const std::string& id) {
  show(next_hints(context, chosen_exercise(context, id), std::identity()));
  return kExitPassed;
}

int reset_command(const Context& context, const std::string& id) {
  const Exercise exercise = find_exercise(context.course.root, id);
  const std::optional<fs::path> backup = context.workspace.reset(exercise);
  show(fmt::format("{} is the starter again.\n", shown(context.workspace.file_of(exercise))));
  if (backup) show(fmt::format("Your work is kept in {}.\n", shown(*backup)));
  // Last, so that an error here cannot hide where the work went.
  context.progress.update(exercise.id, [](Standing& standing) { standing = {}; });
  return kExitPassed;
}

int solution_command(const Context& context, const std::string& id) {
  const std::vector<fs::path> solutions =
      required_solutions(context, find_exercise(context.course.root, id));
  // All of it is valid source, so that it can be redirected into a file.
  show(fmt::format("// {}\n\n{}\n", shown(solutions.front()), read_file(solutions.front())));
  show(fmt::format("// Why it works: {}\n", shown(solutions.front().parent_path() / "README.md")));
  if (solutions.size() > 1) show(fmt::format("// A faster one: {}\n", shown(solutions.back())));
  return kExitPassed;
}

}  // namespace kernelcraft
