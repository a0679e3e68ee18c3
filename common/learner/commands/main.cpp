// Parses the command line, and turns errors into exit statuses.

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <functional>

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "base/program.hpp"
#include "base/text.hpp"
#include "learner/commands/commands.hpp"
#include "learner/terminal/json.hpp"
#include "learner/terminal/warnings.hpp"

namespace kernelcraft {
namespace {

struct Options {
  AnswerChoice choice;
  NewExercise new_exercise;
  std::optional<std::string> private_folder;
  std::vector<std::string> ids;
  std::vector<std::string> batch;
  std::vector<std::string> passed_on;  // everything after "--"
  std::optional<std::string> seed;
  std::optional<std::string> out;
  std::optional<std::string> gpu_model;
  ProgramSources program;
  std::string backend;
  std::string tool;
  std::string only_case;
  std::string only_size;
  bool json = false;
  bool counts = false;
  bool is_fast = false;
  bool sass = false;
  bool all_sizes = false;
  std::optional<int> capability;
  std::optional<std::string> host;
  bool stays_here = false;
  bool forgets_host = false;

  std::optional<Backend> chosen_backend() const {
    if (backend.empty()) return std::nullopt;
    return backend == name_of(Backend::sim) ? Backend::sim : Backend::gpu;
  }
};

// CLI11 would wrap a negative number around, and read a leading zero as octal.
std::optional<std::uint64_t> parse_seed(const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  std::uint64_t seed = 0;
  const char* end = text->data() + text->size();
  const auto parsed = std::from_chars(text->data(), end, seed);
  if (parsed.ec == std::errc() && parsed.ptr == end) return seed;
  throw CourseError("--seed takes a whole number from 0 to 2^64 - 1, not \"" + *text + "\".");
}

void add_id(CLI::App& command, Options& options) {
  command.add_option("ID", options.choice.id, "The exercise. Left out: the first not yet passed");
}

void add_source_choice(CLI::App& command, Options& options) {
  auto* file = command.add_option("--file", options.choice.file, "Use this file, not your own");
  auto* solution = command.add_flag("--solution", options.choice.solution, "Use the solution");
  auto* starter = command.add_flag("--starter", options.choice.starter, "Use the starter");
  file->excludes(solution, starter);
  solution->excludes(starter);
}

void add_answer_choice(CLI::App& command, Options& options) {
  add_id(command, options);
  add_source_choice(command, options);
}

void add_case_choice(CLI::App& command, Options& options) {
  const auto is_named = [](const std::string& name) { return name.empty() ? "It is empty." : ""; };
  auto* only_case =
      command.add_option("--case", options.only_case, "Run one test case, by a part of its name")
          ->check(is_named);
  command.add_option("--size", options.only_size, "Run it at one size, such as 'n = 1000'")
      ->needs(only_case);
}

void add_backend(CLI::App& command, Options& options) {
  command
      .add_option("--backend", options.backend,
                  "Where kernels run. Left out: the GPU if there is one")
      ->check(CLI::IsMember({"gpu", "sim"}));
}

void add_program_options(CLI::App& command, Options& options) {
  command.add_option("-I", options.program.include_folders, "Look for headers in this folder too")
      ->allow_extra_args(false);
  command
      .add_option("--arch", options.capability, "Compile for this compute capability, such as 86")
      ->check(CLI::Range(75, 129));
}

void add_json(CLI::App& command, Options& options) {
  command.add_flag("--json", options.json, "Print JSON, and nothing else");
}

void add_host_choice(CLI::App& command, Options& options) {
  auto* on = command.add_option("--on", options.host, "Do it on that machine, through ssh")
                 ->each(require_host_name);
  command
      .add_flag("--here", options.stays_here, "Do it here, even if ./course remote names a host")
      ->excludes(on);
}

// Each command's callback stores its work in `action`, to be run once parsing has succeeded.
void declare_commands(CLI::App& app, const Context& context, Options& o,
                      std::function<int()>& action) {
  const auto add = [&](const char* name, const char* help, std::function<int()> work) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&action, work = std::move(work)] {
      action = work;
    });
  };

  add_id(add("watch", "Check an exercise whenever you save it",
             [&] { return watch_command(context, o.choice.id); }),
         o);
  add_json(add("list", "Show every exercise and your progress",
               [&] { return list_command(context, o.json); }),
           o);

  CLI::App& check = add("check", "Check one answer", [&] {
    return check_command(context, o.choice,
                         {o.chosen_backend(), parse_seed(o.seed), o.all_sizes, o.only_case,
                          o.only_size, o.gpu_model, std::nullopt, o.counts},
                         o.json);
  });
  add_answer_choice(check, o);
  add_backend(check, o);
  check.add_option("--seed", o.seed, "Repeat the inputs of an earlier run");
  check.add_flag("--all-sizes", o.all_sizes,
                 "Simulate large problems whole, with every check. It takes minutes");
  add_case_choice(check, o);
  check.add_option("--gpu-model", o.gpu_model,
                   "Estimate the speed for this GPU, by its name or its file, or for \"none\"");
  add_json(check, o);
  check
      .add_flag("--counts", o.counts,
                "Show the simulator's counts beside the starter's and the solutions'")
      ->excludes("--json");

  add_id(add("hint", "Show the next hint", [&] { return hint_command(context, o.choice.id); }), o);
  add("reset", "Start an exercise again, keeping a backup of your file",
      [&] { return reset_command(context, o.choice.id); })
      .add_option("ID", o.choice.id, "The exercise")
      ->required();
  add("solution", "Print the reference solution",
      [&] { return solution_command(context, o.choice.id); })
      .add_option("ID", o.choice.id, "The exercise")
      ->required();

  add("report", "Write a page that shows your progress, and what your kernels did", [&] {
    return report_command(context, o.out);
  }).add_option("--out", o.out, "The page. Left out: report.html in your workspace");

  CLI::App& run = add("run", "Compile and run a CUDA program. Its arguments follow --", [&] {
    return run_command(context, {o.program, o.passed_on, o.chosen_backend(), parse_seed(o.seed),
                                 o.capability, o.counts, o.is_fast});
  });
  run.add_option("FILE", o.program.files, "The .cu and .cpp files, one with a main()")->required();
  add_program_options(run, o);
  add_backend(run, o);
  run.add_option("--seed", o.seed, "Choose the order in which the simulator runs threads");
  run.add_flag("--counts", o.counts, "Simulate, and show what each line costs");
  run.add_flag("--fast", o.is_fast, "Simulate with no checks but those of bounds")
      ->excludes("--counts");

  CLI::App& debug = add("debug", "Step through the kernels of an answer or a program", [&] {
    const Checking checking{o.chosen_backend(), parse_seed(o.seed), false, o.only_case,
                            o.only_size};
    return debug_command(context, {o.ids, o.batch, o.choice, checking, o.program.include_folders,
                                   o.passed_on, o.capability});
  });
  debug.add_option("ID|FILE", o.ids,
                   "An exercise, or the files of a program. Its arguments follow --");
  debug
      .add_option("--batch", o.batch, "Take these commands, between semicolons or lines, and quit")
      ->allow_extra_args(false);
  add_source_choice(debug, o);
  add_case_choice(debug, o);
  add_program_options(debug, o);
  add_backend(debug, o);
  debug.get_option("--backend")->description("gpu starts cuda-gdb. Left out: the simulator");
  debug.add_option("--seed", o.seed,
                   "Repeat the inputs, and the order of threads, of an earlier run");

  CLI::App& demo =
      add("demo", "Make a picture or a film with an answer. Its arguments follow --",
          [&] { return demo_command(context, o.choice, o.chosen_backend(), o.passed_on); });
  add_answer_choice(demo, o);
  add_backend(demo, o);

  CLI::App& inspect = add("inspect", "Show how an answer is compiled, and keep nvcc's files",
                          [&] { return inspect_command(context, o.choice, o.sass); });
  add_answer_choice(inspect, o);
  inspect.add_flag("--sass", o.sass, "Also disassemble the machine code");

  CLI::App& profile = add("profile", "Run an answer under an NVIDIA tool. Its options follow --",
                          [&] { return profile_command(context, o.choice, o.tool, o.passed_on); });
  add_answer_choice(profile, o);
  profile
      .add_option("--tool", o.tool, "Nsight Compute, Nsight Systems, or a compute-sanitizer tool")
      ->required()
      ->check(CLI::IsMember({"ncu", "nsys", "memcheck", "racecheck", "initcheck", "synccheck"}));

  CLI::App& exported = add("export", "Make a package of answers as PyTorch operators", [&] {
    return export_command(context, o.ids, o.choice.solution, o.out.value_or(""));
  });
  exported.add_option("ID", o.ids, "The exercises")->required();
  exported.add_option("--out", o.out, "The package's folder")->required();
  exported.add_flag("--solution", o.choice.solution, "Use the solutions");

  CLI::App& bench = add("bench", "Time the baselines, the solutions and the vendor libraries",
                        [&] { return bench_command(context, o.ids, o.json); });
  bench.add_option("ID", o.ids, "Exercises. Left out: all");
  add_json(bench, o);
  add("calibrate", "Store this GPU's gates, for copies of the course without solutions", [&] {
    return calibrate_command(context, o.ids);
  }).add_option("ID", o.ids, "Exercises. Left out: all");

  CLI::App& create = add("new", "Start an exercise of your own", [&] {
    o.new_exercise.private_folder = o.private_folder;
    return new_command(context, o.new_exercise);
  });
  create.add_option("ID", o.new_exercise.id, "Its id, such as box-blur")->required();
  create.add_option("--chapter", o.new_exercise.chapter, "Its chapter")->capture_default_str();
  create.add_option("--in", o.private_folder, "Keep it in this private folder, outside the course");

  for (const char* name : {"watch", "check", "run", "profile", "bench"})
    add_host_choice(*app.get_subcommand(name), o);
  CLI::App& remote = add(
      "remote", "Remember a machine with a GPU. A command such as srun may follow --",
      [&] { return remote_command(context, {o.host.value_or(""), o.passed_on}, o.forgets_host); });
  auto* host = remote.add_option("HOST", o.host, "As ssh takes it. Left out: show the setting")
                   ->each(require_host_name);
  remote.add_flag("--forget", o.forgets_host, "Work on this machine again")->excludes(host);
  add("serve", "The far end of --on", [&] { return serve_command(context, o.ids[0], o.ids[1]); })
      .group("")
      ->add_option("JOB_AND_TOKEN", o.ids)
      ->expected(2)
      ->required();

  // The launcher serves these itself. They are here for the help.
  const auto elsewhere = []() -> int { throw CourseError("Run that through ./course."); };
  add("lesson", "Open the section of the book that teaches an exercise", elsewhere);
  add("book", "Serve the lessons, the tasks and the manual as a searchable book", elsewhere);
  add("doctor", "Explain what is wrong with the driver, the toolkit or the compiler", elsewhere);
  add("submit", "Check your answers to an assignment, and bundle them to hand in", elsewhere);
  add("pack", "Make the students' copy of an assignment, or a platform's grader", elsewhere);
  add("grade", "Grade one submission, a folder of them, or an LMS's download", elsewhere);
  add("term", "Merge graded assignments into a term's gradebook", elsewhere);
  add("selftest", "Test the course itself, not your work", elsewhere);
}

void reject_unknown_command(CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (word.starts_with('-') || std::ranges::find(names, word) != names.end()) return;
  throw CourseError("There is no command \"" + word + "\". Did you mean \"" + nearest(word, names) +
                    "\"? ./course --help lists them.");
}

bool passes_arguments_on(const std::string& command) {
  return command == "run" || command == "debug" || command == "demo" || command == "profile" ||
         command == "remote";
}

std::optional<Host> chosen_host(const CLI::App& app, const Workspace& workspace, const Options& o) {
  const CLI::App* command = app.get_subcommands().empty() ? nullptr : app.get_subcommands().front();
  const bool can_go = command == nullptr || command->get_option_no_throw("--on") != nullptr;
  const bool wants_simulator =
      o.chosen_backend() == Backend::sim || o.is_fast || (o.counts && app.got_subcommand("run"));
  if (!can_go || o.stays_here || (wants_simulator && !o.host)) return std::nullopt;

  std::optional<Host> host = read_host(workspace.host_file());
  if (o.host && (!host || host->name != *o.host)) host = Host{*o.host};
  // Watch mode reads the keyboard itself.
  if (host) host->may_ask = command != nullptr && !app.got_subcommand("watch");
  return host;
}

int dispatch(std::vector<std::string> words, Options& options) {
  const Course course = Course::of_this_program();
  const Workspace workspace = Workspace::of(course.root);
  Context context{course, workspace, Progress(workspace.progress_file(), warn_learner),
                  Attempts(workspace.attempts_folder(), warn_learner),
                  Style::for_descriptor(STDOUT_FILENO)};

  std::function<int()> action = [&] {
    const bool on_terminal = isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1;
    return on_terminal ? watch_command(context, "") : status_command(context);
  };
  CLI::App app(
      "Kernelcraft: a CUDA C++ course whose exercises grade themselves.\n"
      "With no command, it takes you to your next exercise.",
      "./course");
  app.set_version_flag("--version", course.version);
  app.require_subcommand(0, 1);
  declare_commands(app, context, options, action);

  if (!words.empty()) reject_unknown_command(app, words.front());
  if (const auto divider = std::ranges::find(words, "--");
      divider != words.end() && passes_arguments_on(words.front())) {
    options.passed_on.assign(divider + 1, words.end());
    words.erase(divider, words.end());
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);  // --help or --version
  } catch (const CLI::ParseError& error) {
    options.json = std::ranges::find(words, "--json") != words.end();
    throw CourseError(std::string(error.what()) + "\n./course --help explains the commands.");
  }
  context.host = chosen_host(app, workspace, options);
  return action();
}

}  // namespace
}  // namespace kernelcraft

// NOLINTNEXTLINE(bugprone-exception-escape): only reporting an error could throw
int main(int argc, char** argv) {
  using namespace kernelcraft;
  Options options;
  return run_as_program([&] { return dispatch({argv + 1, argv + argc}, options); },
                        [&](const std::string& error) {
                          if (options.json) show(error_json(error));
                        });
}
