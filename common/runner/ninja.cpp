#include "runner/ninja.hpp"

#include <mutex>

#include <fmt/format.h>

#include "report/activity.hpp"
#include "report/style.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace kernelcraft {
namespace {

constexpr std::string_view kStepMark = "step ";

Exit call_ninja(const Course& course, const std::vector<std::string>& arguments) {
  Activity activity("Building the course's own files, which is needed once");
  Command command{.arguments = {course.ninja},
                  .directory = course.build_dir,
                  .environment = {{"NINJA_STATUS", fmt::format("{}%f of %t: ", kStepMark)}}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  command.on_output = [&](std::string_view text) {
    for (const std::string_view line : split_lines(text)) {
      if (line.starts_with(kStepMark)) activity.update(line.substr(0, line.find(':')));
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

void build_targets(const Course& course, const std::vector<std::string>& targets) {
  if (course.is_built) return;
  // Threads of this process take turns here, so the message below is about another command.
  static std::mutex mutex;
  const std::scoped_lock turn(mutex);
  const FileLock lock(course.build_dir / "build.lock",
                      [] { notify("Waiting for another command to finish building."); });
  Exit exit = call_ninja(course, targets);
  // Meson cannot notice by itself that an exercise or a solution has come or gone.
  if (contains(exit.output, "unknown target") || contains(exit.output, "no known rule")) {
    exit = call_ninja(course, {"reconfigure"});
    if (exit.succeeded()) exit = call_ninja(course, targets);
  }
  if (exit.succeeded()) return;
  throw CourseError(fmt::format(
      "The course's own files do not build. If you changed none of them, run ./course doctor.\n{}",
      errors_in(exit.output)));
}

}  // namespace kernelcraft
