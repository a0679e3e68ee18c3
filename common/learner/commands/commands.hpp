#pragma once

// One function for each command. Each returns the program's exit status.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "judge/catalog/exercise.hpp"
#include "judge/catalog/scaffold.hpp"
#include "judge/compile/program.hpp"
#include "judge/course.hpp"
#include "learner/remote/host.hpp"
#include "learner/terminal/style.hpp"
#include "learner/workspace/attempts.hpp"
#include "learner/workspace/progress.hpp"
#include "learner/workspace/workspace.hpp"
#include "model/result.hpp"

namespace kernelcraft {

inline constexpr int kExitPassed = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBroken = 2;
inline constexpr int kExitSkipped = 77;

constexpr int exit_status(Status status) {
  if (status == Status::skipped) return kExitSkipped;
  return status == Status::passed ? kExitPassed : kExitFailed;
}

struct Context {
  Course course;
  Workspace workspace;
  Progress progress;
  Attempts attempts;
  Style style;
  std::optional<Host> host{};  // where the command is to do its work, if not here
};

// Which file to judge. With nothing chosen, it is the learner's own.
struct AnswerChoice {
  std::string id;  // empty: the next exercise
  std::optional<std::string> file{};
  bool solution = false;
  bool starter = false;

  bool is_learners_own() const { return !file && !solution && !starter; }
};

// How to run it.
struct Checking {
  std::optional<Backend> backend{};  // empty: the GPU if there is one
  std::optional<std::uint64_t> seed{};
  bool all_sizes = false;
  std::string only_case{};  // empty: the whole exercise
  std::string only_size{};
  std::optional<std::string> model_name{};  // as it was typed; empty: the default, if there is one
  std::optional<GpuModel> gpu_model{};      // check_answer() loads it
  bool shows_counts = false;
};

struct RunRequest {
  ProgramSources sources;
  std::vector<std::string> arguments;
  std::optional<Backend> backend;
  std::optional<std::uint64_t> seed;
  std::optional<int> capability;
  bool counts = false;
  bool is_fast = false;
};

struct DebugRequest {
  std::vector<std::string> subjects;  // an exercise, or the files of a program
  std::vector<std::string> batch;     // empty: the commands are typed
  AnswerChoice choice;
  Checking checking;
  std::vector<std::filesystem::path> include_folders;
  std::vector<std::string> arguments;
  std::optional<int> capability;
};

// learn.cpp
Exercise chosen_exercise(const Context& context, const std::string& id);
std::filesystem::path chosen_source(const Context& context, const Exercise& exercise,
                                    const AnswerChoice& choice);
Result judge_here(const Context& context, const Exercise& exercise,
                  const std::filesystem::path& file, const Checking& checking, bool observes);
Result check_answer(const Context& context, const AnswerChoice& choice, Checking checking = {});
Standings standings_of(const Context& context, const std::vector<Exercise>& exercises);
std::string next_hints(const Context& context, const Exercise& exercise,
                       const std::function<std::string(const std::string&)>& lay_out);
int check_command(const Context& context, const AnswerChoice& choice, const Checking& checking,
                  bool json);
int status_command(const Context& context);
int list_command(const Context& context, bool json);
int hint_command(const Context& context, const std::string& id);
int reset_command(const Context& context, const std::string& id);
int solution_command(const Context& context, const std::string& id);

// counts.cpp
std::string compare_counts(const Context& context, const Result& result);

// report.cpp
int report_command(const Context& context, const std::optional<std::string>& out);

// watch.cpp
int watch_command(const Context& context, const std::string& id);

// run.cpp
int run_command(const Context& context, const RunRequest& request);
int demo_command(const Context& context, const AnswerChoice& choice, std::optional<Backend> backend,
                 const std::vector<std::string>& arguments);

// debug.cpp
int debug_command(const Context& context, const DebugRequest& request);

// inspect.cpp
int inspect_command(const Context& context, const AnswerChoice& choice, bool disassemble);

// export.cpp
int export_command(const Context& context, const std::vector<std::string>& ids, bool solutions,
                   const std::filesystem::path& out);

// profile.cpp
int profile_command(const Context& context, const AnswerChoice& choice, const std::string& tool,
                    const std::vector<std::string>& tool_arguments);

// measure.cpp
int bench_command(const Context& context, const std::vector<std::string>& ids, bool json);
int calibrate_command(const Context& context, const std::vector<std::string>& ids);

// remote.cpp
Result judge_on_host(const Context& context, const Exercise& exercise,
                     const std::filesystem::path& file, const Checking& checking, bool observes);
int profile_on_host(const Context& context, const AnswerChoice& choice, const std::string& tool,
                    const std::vector<std::string>& tool_arguments);
int bench_on_host(const Context& context, const std::vector<std::string>& ids, bool json);
int run_on_host(const Context& context, const RunRequest& request);
int serve_command(const Context& context, const std::string& job, const std::string& token);
int remote_command(const Context& context, const Host& wanted, bool forget);

// author.cpp
int new_command(const Context& context, const NewExercise& wanted);

}  // namespace kernelcraft
