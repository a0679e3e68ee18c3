#include "judge/run/demo.hpp"

#include <fmt/format.h>

#include "judge/compile/ninja.hpp"

namespace kernelcraft {

Command demo_invocation(const Course& course, const Exercise& exercise, const Answer& answer,
                        const std::vector<std::string>& arguments) {
  const std::string target = fmt::format("chapters/{}-demo", exercise.id);
  build_targets(course, {target});
  Command command{.arguments = {course.build_dir / target, answer.compilation.output(),
                                fs::absolute(exercise.folder)},
                  .environment = course.runtime_environment()};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace kernelcraft
