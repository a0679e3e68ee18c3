#include "judge/run/demo_picture.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "judge/run/demo.hpp"
#include "judge/run/simulator.hpp"

namespace kernelcraft {
namespace {

constexpr Seconds kDemoTimeLimit{120};
constexpr std::uintmax_t kLargestGif = 32 << 20;
constexpr std::size_t kLongestComplaint = 1000;

DemoPicture none(std::string_view why) { return {"", "There is no picture. " + std::string(why)}; }

}  // namespace

DemoPicture demo_picture(const Course& course, const Exercise& exercise, const std::string& source,
                         Backend backend) {
  const TempDir folder;
  const fs::path file = folder.path() / (exercise.id + ".cu");
  write_file(file, source);
  const Answer answer = compile_without_rules(course, exercise, file);
  if (!answer.can_run()) return none("The answer does not compile.");

  Command command = demo_invocation(course, exercise, answer, {});
  command.directory = folder.path();
  command.time_limit = kDemoTimeLimit;
  const Exit exit = backend == Backend::sim ? simulate(course, command, 0, exercise.capability).exit
                                            : run(command);
  if (exit.timed_out) return none(fmt::format("The demo took over {} s.", kDemoTimeLimit.count()));
  if (!exit.succeeded()) {
    return none(exit.output.empty() ? "The demo crashed."
                                    : trim(exit.output).substr(0, kLongestComplaint));
  }
  for (const fs::path& made : fs::directory_iterator(folder.path())) {
    if (made.extension() != ".gif") continue;
    if (fs::file_size(made) <= kLargestGif) return {read_file(made), ""};
    return none(fmt::format("It is over {} MiB; ./course demo {} makes it.", kLargestGif >> 20,
                            exercise.id));
  }
  return none("The demo writes no GIF.");
}

}  // namespace kernelcraft
