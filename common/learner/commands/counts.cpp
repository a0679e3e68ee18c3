// check --counts: an answer's counts beside those of the code that the course supplies.

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/parallel.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/run/judge.hpp"
#include "learner/commands/commands.hpp"
#include "learner/terminal/comparison.hpp"
#include "learner/terminal/counts.hpp"

namespace kernelcraft {

std::string compare_counts(const Context& context, const Result& result) {
  if (result.observation.lines.empty())
    return "\nThere are no counts, because no kernel of yours ran on the simulator.\n";
  const Exercise exercise = chosen_exercise(context, result.exercise);
  std::vector<fs::path> sources{exercise.baseline()};
  for (const fs::path& solution : solutions_of(context.course.root, exercise))
    sources.push_back(solution);
  const std::array names{exercise.baseline() == exercise.starter() ? "starter" : "baseline",
                         "solution", "tuned"};

  std::vector<Counted> counted(1 + sources.size(), {"yours", result.observation});
  const Activity activity("Counting the course's own code");
  parallel_for(sources.size(), [&](std::size_t index) {
    const Answer answer =
        compile_without_rules(context.course, exercise, sources[index], {.is_cached = true});
    Judging judging{.backend = Backend::sim, .seed = result.seed, .observes = true};
    judging.only_case = result.only_case;
    judging.only_size = result.only_size;
    counted[1 + index] = {names.at(index),
                          judge(context.course, exercise, answer, judging).observation};
  });
  return fmt::format("\n{}\nYour lines. {}", render_comparison(counted),
                     render_line_counts(result.observation.lines));
}

}  // namespace kernelcraft
