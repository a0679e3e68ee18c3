// Runs an answer under one of NVIDIA's tools.

#include <fmt/format.h>

#include "base/error.hpp"
#include "judge/run/gpu_probe.hpp"
#include "judge/run/judge.hpp"
#include "learner/commands/commands.hpp"

namespace kernelcraft {
namespace {

Judging under_tool(const std::string& tool, const std::string& id) {
  Judging judging{.purpose = Purpose::profile, .attached = true};
  if (tool == "ncu") {
    judging.tool = {"ncu", "--profile-from-start=off"};
  } else if (tool == "nsys") {
    judging.tool = {"nsys",
                    "profile",
                    "--capture-range=cudaProfilerApi",
                    "--capture-range-end=stop",
                    "--stats=true",
                    "--force-overwrite=true",
                    "--output=" + id};
  } else {
    judging.purpose = Purpose::sanitize;
    judging.tool = {"compute-sanitizer", "--tool=" + tool, "--error-exitcode=1"};
  }
  return judging;
}

}  // namespace

int profile_command(const Context& context, const AnswerChoice& choice, const std::string& tool,
                    const std::vector<std::string>& tool_arguments) {
  if (context.host) return profile_on_host(context, choice, tool, tool_arguments);
  const Course& course = context.course;
  const Exercise exercise = chosen_exercise(context, choice.id);
  const Answer answer =
      compile_without_rules(course, exercise, chosen_source(context, exercise, choice));
  if (!answer.can_run()) {
    notify(answer.compilation.diagnostics);
    return kExitFailed;
  }
  if (const std::optional<std::string> reason = probe_gpu(course, answer.needs(exercise))) {
    if (answer.newer_feature) notify(answer.newer_feature->explanation);
    notify("It compiles, but these tools need a GPU. " + *reason);
    return kExitSkipped;
  }

  Judging judging = under_tool(tool, exercise.id);
  const std::optional<std::string> program = find_cuda_tool(course, judging.tool.front());
  if (!program) {
    throw CourseError(fmt::format("{} is not installed. {} says where to get it.",
                                  judging.tool.front(), shown(course.root / "docs/profiling.md")));
  }
  judging.tool.front() = *program;
  judging.tool.insert(judging.tool.end(), tool_arguments.begin(), tool_arguments.end());

  const TestRun hearing = run_test(course, exercise, answer, judging);
  const Check* failure = hearing.result.first_failure();
  if (failure != nullptr) notify(failure->message);
  return hearing.exit.succeeded() && failure == nullptr ? kExitPassed : kExitFailed;
}

}  // namespace kernelcraft
