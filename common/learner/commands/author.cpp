// The command for someone who writes an exercise.

#include <fmt/format.h>

#include "base/files.hpp"
#include "learner/commands/commands.hpp"

namespace kernelcraft {

int new_command(const Context& context, const NewExercise& wanted) {
  const std::vector<fs::path> files = scaffold(context.course.root, wanted);
  show(fmt::format("{} is a small but complete exercise, for you to turn into your own:\n",
                   wanted.id));
  for (const fs::path& file : files) show(fmt::format("  {}\n", shown(file)));
  show(fmt::format("\n./course selftest {} tests it. {} explains the files.\n", wanted.id,
                   shown(context.course.root / "docs/writing-exercises.md")));
  return kExitPassed;
}

}  // namespace kernelcraft
