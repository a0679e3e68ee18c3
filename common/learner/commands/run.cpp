// Compiles and runs a whole CUDA program or a demo, on the GPU or on the simulator.

#include <cstring>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/newer_features.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/compile/program.hpp"
#include "judge/run/demo.hpp"
#include "judge/run/gpu_probe.hpp"
#include "judge/run/simulator.hpp"
#include "learner/commands/commands.hpp"
#include "learner/terminal/counts.hpp"
#include "model/sim_report.hpp"

namespace kernelcraft {
namespace {

int status_of(const Exit& exit, const std::string& file) {
  if (exit.signal == 0) return exit.code;
  notify(fmt::format("{} crashed ({}).", file, strsignal(exit.signal)));
  return kExitFailed;
}

// The back end that was asked for, or else the GPU if there is one.
struct Placement {
  bool is_simulated;
  std::optional<std::string> no_gpu;  // why not, if one was looked for
  Capability least_capability;
};

Placement place(const Course& course, std::optional<Backend> asked,
                Capability least_capability = {}) {
  const std::optional<std::string> no_gpu =
      asked == Backend::sim ? std::nullopt : probe_gpu(course, least_capability);
  const bool is_simulated = asked == Backend::sim || (no_gpu && !asked);
  return {is_simulated, no_gpu, least_capability};
}

// For code that had to be compiled for a newer GPU than the course was built for.
Placement place_newer(const Course& course, std::optional<Backend> asked,
                      const NewerFeature& feature) {
  notify(feature.explanation);
  Placement placement = place(course, asked, {feature.compiled_for});
  if (placement.no_gpu) placement.no_gpu = "No GPU here can run it.";
  return placement;
}

struct Launch {
  std::string name;  // for the message about a crash
  Command command;
  std::uint64_t seed = 0;
  bool shows_counts = false;
};

int launch(const Course& course, const Placement& placement, Launch program) {
  const auto& [is_simulated, no_gpu, least_capability] = placement;
  if (no_gpu) notify(*no_gpu + (is_simulated ? " Using the simulator." : ""));
  if (no_gpu && !is_simulated) return kExitSkipped;

  program.command.attached = true;
  if (!is_simulated) return status_of(run(program.command), program.name);
  program.command.environment["KERNELCRAFT_SIM_STOP_AT_LIBRARY"] = "1";
  const auto [exit, found] =
      simulate(course, std::move(program.command), program.seed, least_capability);
  if (!found) return status_of(exit, program.name);

  const SimReport& report = *found;
  if (program.shows_counts) notify(render_counts(report));
  if (report.was_timed) {
    notify(
        "note: the simulator measures no time. Any time that the program printed means nothing.");
  }
  for (const std::string& note : report.notes) notify("\n" + note);
  for (const std::string& finding : report.findings) notify("\n" + finding);
  for (const std::string& limit : report.unsupported) notify("\n" + limit);
  if (!report.findings.empty()) return kExitFailed;
  // A program that checks its calls knows only the error's name.
  if (!exit.succeeded() && report.last_failure) notify("\n" + *report.last_failure);
  return report.unsupported.empty() ? status_of(exit, program.name) : kExitSkipped;
}

}  // namespace

int run_command(const Context& context, const RunRequest& request) {
  if (context.host) return run_on_host(context, request);
  Course course = context.course;
  if (request.counts && request.backend == Backend::gpu) {
    throw CourseError("Only the simulator counts. On a GPU, use Nsight Compute.");
  }
  if (request.is_fast && request.backend == Backend::gpu)
    throw CourseError("--fast turns off the simulator's checks. A GPU makes none.");
  const std::optional<Backend> backend =
      request.counts || request.is_fast ? Backend::sim : request.backend;
  Placement placement = place(course, backend);
  if (placement.is_simulated || request.capability) {
    course.architectures = {request.capability.value_or(kGradingCapability)};
  }

  // Before compiling, because the simulator may be linked as the driver.
  if (placement.is_simulated) build_targets(course, {kSimulatorTarget});
  const auto compile = [&](const Course& target) {
    return compile_program(target, request.sources);
  };
  const auto [program, newer_feature] = request.capability
                                            ? FittedCompilation{compile(course)}
                                            : compile_with_newer_features(course, compile);
  if (!program.diagnostics.empty()) notify(program.diagnostics);
  if (!program.succeeded) return kExitFailed;
  if (newer_feature) placement = place_newer(course, backend, *newer_feature);
  if (placement.is_simulated) build_stand_ins(course, program);

  Command command{.arguments = {program.output()}, .environment = course.runtime_environment()};
  command.environment[kNvccFilesVariable] = program.folder.path();
  command.environment["KERNELCRAFT_SIM_PROGRESS"] = "1";
  if (request.is_fast) command.environment["KERNELCRAFT_SIM_FAST"] = "1";
  command.arguments.insert(command.arguments.end(), request.arguments.begin(),
                           request.arguments.end());
  return launch(course, placement,
                {request.sources.files.front(), std::move(command), request.seed.value_or(0),
                 request.counts});
}

int demo_command(const Context& context, const AnswerChoice& choice, std::optional<Backend> backend,
                 const std::vector<std::string>& arguments) {
  const Course& course = context.course;
  const Exercise exercise = chosen_exercise(context, choice.id);
  if (!fs::exists(exercise.demo())) {
    std::vector<std::string> ids;
    for (const Exercise& other : all_exercises(course.root)) {
      if (fs::exists(other.demo())) ids.push_back(other.id);
    }
    throw CourseError(
        fmt::format("{} has no demo. These have one: {}.", exercise.id, join(ids, ", ")));
  }
  const Answer answer =
      compile_without_rules(course, exercise, chosen_source(context, exercise, choice));
  if (!answer.can_run()) {
    notify(answer.compilation.diagnostics);
    return kExitFailed;
  }
  const Placement placement = answer.newer_feature
                                  ? place_newer(course, backend, *answer.newer_feature)
                                  : place(course, backend, exercise.capability);
  return launch(course, placement,
                {"The demo", demo_invocation(course, exercise, answer, arguments)});
}

}  // namespace kernelcraft
