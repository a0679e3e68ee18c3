#include "judge/compile/ninja.hpp"

#include <unistd.h>

#include <mutex>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"
#include "base/terminal.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/vendor.hpp"

namespace kernelcraft {
namespace {

constexpr std::string_view kStepMark = "step ";

Exit call_ninja(const Course& course, const std::vector<std::string>& arguments, Showing showing) {
  Activity activity("Building");
  // A log does not need a line for each exercise's test.
  const bool is_shown = showing == Showing::always ||
                        (showing == Showing::on_terminal && is_smart_terminal(STDERR_FILENO));
  Command command{.arguments = {course.ninja},
                  .directory = course.build_dir,
                  .environment = {{"NINJA_STATUS", fmt::format("{}%f of %t: ", kStepMark)}}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  command.on_output = [&](std::string_view text) {
    for (const std::string_view line : split_lines(text)) {
      if (is_shown && line.starts_with(kStepMark)) activity.update(line.substr(0, line.find(':')));
    }
  };
  return run(command);
}

// What the tools said, without Ninja's progress and the command lines that it echoes.
std::string errors_in(const std::string& output) {
  std::vector<std::string> lines;
  bool is_command = false;
  for (const std::string_view line : split_lines(output)) {
    if (std::exchange(is_command, line.starts_with("FAILED: "))) continue;
    if (line.starts_with(kStepMark) || line.starts_with("ninja: build stopped")) continue;
    if (lines.size() < 40) lines.emplace_back(line);
  }
  return join(lines, "\n");
}

}  // namespace

std::string test_target(const Exercise& exercise) {
  return fmt::format("chapters/{}-{}", exercise.id, exercise.runs_hidden_cases ? "hidden" : "test");
}

std::string module_target(const Exercise& exercise, const fs::path& source) {
  return fmt::format("chapters/{}--{}.so", exercise.id, source.stem().string());
}

std::vector<std::string> stand_in_targets(const std::vector<std::string>& libraries) {
  std::vector<std::string> targets;
  for (const std::string& library : libraries) {
    if (needs_device(library)) targets.push_back("simulator-" + library);
  }
  return targets;
}

std::vector<std::string> targets_of(const Course& course, const Exercise& exercise,
                                    Backend backend) {
  std::vector<std::string> targets{test_target(exercise)};
  if (!exercise.is_timed) return targets;
  targets.push_back(module_target(exercise, exercise.baseline()));
  if (backend == Backend::sim) return targets;
  for (const fs::path& solution : solutions_of(course.root, exercise))
    targets.push_back(module_target(exercise, solution));
  return targets;
}

void build_targets(const Course& course, const std::vector<std::string>& targets, Showing showing) {
  if (course.is_built) return;
  // Threads of this process take turns here, so the message below is about another command.
  static std::mutex mutex;
  const std::scoped_lock turn(mutex);
  const FileLock lock(course.build_dir / "build.lock", [&] {
    if (showing != Showing::never) notify("Waiting for another command to finish building.");
  });
  Exit exit = call_ninja(course, targets, showing);
  // Meson cannot notice by itself that an exercise or a solution has come or gone.
  if (contains(exit.output, "unknown target") || contains(exit.output, "no known rule")) {
    exit = call_ninja(course, {"reconfigure"}, showing);
    if (exit.succeeded()) exit = call_ninja(course, targets, showing);
  }
  if (exit.succeeded()) return;
  throw CourseError(fmt::format(
      "The course's own files do not build. If you changed none of them, run ./course doctor.\n{}",
      errors_in(exit.output)));
}

}  // namespace kernelcraft
