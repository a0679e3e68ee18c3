// Compiles an answer or a program for debugging, and hands it to a debugger.

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/error.hpp"
#include "base/interrupts.hpp"
#include "base/text.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/run/backends.hpp"
#include "judge/run/debugger.hpp"
#include "judge/run/gpu_probe.hpp"
#include "judge/run/simulator.hpp"
#include "learner/commands/commands.hpp"

namespace kernelcraft {
namespace {

struct Debugging {
  const DebugRequest& request;
  bool is_on_gpu = request.checking.backend == Backend::gpu;
  Batch batch = request.batch.empty() ? Batch() : split_commands(join(request.batch, "\n"));

  // cuda-gdb can stop in host code too.
  Course compiler(Course course) const {
    if (is_on_gpu) std::ranges::replace(course.nvcc_flags, std::string("-O3"), std::string("-g"));
    return course;
  }

  bool lacks_gpu(const Course& course, Capability needed) const {
    const std::optional<std::string> reason = is_on_gpu ? probe_gpu(course, needed) : std::nullopt;
    if (reason)
      notify(*reason + " cuda-gdb needs a GPU. Without --backend gpu, debug uses the simulator.");
    return reason.has_value();
  }
};

int status_of_debugger(const Exit& exit) {
  if (exit.signal == 0) return exit.code;
  throw CourseError(fmt::format("The debugger crashed ({}).", strsignal(exit.signal)));
}

int debug_program(const Context& context, const Debugging& debugging, ProgramSources sources) {
  const DebugRequest& request = debugging.request;
  if (!request.choice.is_learners_own() || !request.checking.only_case.empty())
    throw CourseError(
        "--file, --solution, --starter and --case are for an exercise, not a program.");
  Course course = debugging.compiler(context.course);
  if (!debugging.is_on_gpu || request.capability)
    course.architectures = {request.capability.value_or(kGradingCapability)};
  if (debugging.lacks_gpu(course, {})) return kExitSkipped;
  Command command{.arguments = {}, .environment = course.runtime_environment(), .attached = true};
  if (debugging.is_on_gpu) command.arguments = cuda_gdb_call(course, debugging.batch);
  // Before compiling, because the simulator may be linked as the driver.
  if (!debugging.is_on_gpu) build_targets(course, {kSimulatorTarget});

  sources.is_for_debugging = true;
  const auto compile = [&](const Course& target) { return compile_program(target, sources); };
  const auto [program, newer_feature] = request.capability
                                            ? FittedCompilation{compile(course)}
                                            : compile_with_newer_features(course, compile);
  if (!program.diagnostics.empty()) notify(program.diagnostics);
  if (!program.succeeded) return kExitFailed;
  if (newer_feature) notify(newer_feature->explanation);
  const Capability needed{newer_feature ? newer_feature->compiled_for : 0};
  if (newer_feature && debugging.lacks_gpu(course, needed)) return kExitSkipped;
  if (!debugging.is_on_gpu) {
    build_debugger(course);
    build_stand_ins(course, program);
    command.environment =
        debugger_environment(course, program, sources.files.front(),
                             request.checking.seed.value_or(0), needed, debugging.batch);
    command.environment["KERNELCRAFT_SIM_STOP_AT_LIBRARY"] = "1";
  }
  command.arguments.push_back(program.output());
  command.arguments.insert(command.arguments.end(), request.arguments.begin(),
                           request.arguments.end());
  const HarmlessInterrupts for_the_debugger;
  return status_of_debugger(run(command));
}

// Narrows the run to the call that fails when the answer is checked as usual, and says which it is.
void choose_case(const Result& checked, Judging& judging) {
  const auto& call = checked.failed_call;
  const bool has_failed = call && !call->test_case.empty();
  const auto first = std::ranges::find(checked.checks, Kind::correctness, &Check::kind);
  if (has_failed) {
    judging.only_case = call->test_case;
    if (call->stands_alone) judging.only_size = call->size;
  } else if (!checked.only_case.empty()) {
    judging.only_case = checked.only_case;
  } else if (first != checked.checks.end()) {
    judging.only_case = first->name;
  }
  const Check* failure = checked.first_failure();
  if (failure != nullptr)
    notify(fmt::format("The check \"{}\" fails.\n{}", failure->name,
                       indented(printable(failure->message), 2)));
  notify(fmt::format("{}Debugging --case {}{} --seed {}",
                     failure != nullptr ? "" : "No check fails. ", shell_quote(judging.only_case),
                     judging.only_size.empty() ? "" : " --size " + shell_quote(judging.only_size),
                     judging.seed));
}

int debug_answer(const Context& context, const Debugging& debugging, const std::string& id) {
  const DebugRequest& request = debugging.request;
  if (!request.include_folders.empty() || !request.arguments.empty() || request.capability)
    throw CourseError("-I, --arch and arguments after -- are for a program, not an exercise.");
  const Course& course = context.course;
  const Exercise exercise = chosen_exercise(context, id);
  const fs::path source = chosen_source(context, exercise, request.choice);
  const Answer answer = compile_without_rules(debugging.compiler(course), exercise, source,
                                              {.is_for_debugging = true});
  if (!answer.can_run()) {
    notify(answer.compilation.diagnostics);
    return kExitFailed;
  }
  if (debugging.lacks_gpu(course, answer.needs(exercise))) return kExitSkipped;

  Judging judging{.backend = debugging.is_on_gpu ? Backend::gpu : Backend::sim};
  judging.seed = request.checking.seed.value_or(judging.seed);
  judging.only_case = request.checking.only_case;
  judging.only_size = request.checking.only_size;
  std::vector<std::string> tool;
  if (debugging.is_on_gpu) tool = cuda_gdb_call(course, debugging.batch);
  if (!debugging.is_on_gpu) build_debugger(course);
  const Result checked = [&] {
    Activity activity("Checking");
    if (is_smart_terminal(STDERR_FILENO)) activity.update(printable(shown(source)));
    return judge_fully(course, exercise, compile_without_rules(course, exercise, source),
                       judging.backend, judging);
  }();
  choose_case(checked, judging);

  judging.purpose = Purpose::debug;
  judging.attached = true;
  judging.tool = tool;
  if (!debugging.is_on_gpu) {
    judging.environment = debugger_environment(course, answer.compilation, source, judging.seed,
                                               answer.needs(exercise), debugging.batch);
  }
  const HarmlessInterrupts for_the_debugger;
  return status_of_debugger(run_test(course, exercise, answer, judging).exit);
}

}  // namespace

int debug_command(const Context& context, const DebugRequest& request) {
  const Debugging debugging{request};
  const std::vector<std::string>& subjects = request.subjects;
  const bool is_exercise = subjects.empty() || subjects[0].find_first_of("./") == std::string::npos;
  if (!is_exercise)
    return debug_program(context, debugging,
                         {{subjects.begin(), subjects.end()}, request.include_folders});
  if (subjects.size() > 1)
    throw CourseError(
        "debug takes one exercise, or the files of one program. Another answer follows --file.");
  return debug_answer(context, debugging, subjects.empty() ? "" : subjects[0]);
}

}  // namespace kernelcraft
