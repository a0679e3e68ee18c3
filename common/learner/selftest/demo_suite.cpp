#include <map>

#include "base/text.hpp"
#include "judge/run/demo.hpp"
#include "judge/run/gpu_probe.hpp"
#include "judge/run/simulator.hpp"
#include "learner/selftest/suites.hpp"

namespace kernelcraft {
namespace {

bool needs_simulator(const SuiteContext& context, Capability capability) {
  return context.backend ? context.backend == Backend::sim
                         : probe_gpu(context.course, capability).has_value();
}

TestOutcome judge_demo(const Course& course, const KnownAnswer& known, bool is_simulated) {
  const Exercise& exercise = *known.exercise;
  if (!known.answer->can_run()) return {Status::failed, known.answer->checks.back().message};

  const TempDir folder;
  Command command = demo_invocation(course, exercise, *known.answer, {});
  command.directory = folder.path();
  command.time_limit = Seconds(300);
  const auto [exit, report] = is_simulated ? simulate(course, command, 0, exercise.capability)
                                           : SimulatedRun{run(command), std::nullopt};

  if (report && !report->findings.empty()) return {Status::failed, report->findings.front()};
  if (report && !report->unsupported.empty()) return {Status::failed, report->unsupported.front()};
  const std::string said(trim(exit.output));
  if (exit.code == 77) return {Status::skipped, said};
  if (!exit.succeeded()) return {Status::failed, said.empty() ? "It crashed or hung." : said};
  if (said.empty()) return {Status::failed, "It does not say what it made."};
  return {Status::passed, said.substr(said.rfind('\n') + 1)};
}

}  // namespace

void test_demos(const SuiteContext& context) {
  const auto has_demo = [](const KnownAnswer& known) {
    return is_solution(known) && fs::exists(known.exercise->demo());
  };
  std::map<Capability, bool> is_simulated;  // by the capability that an exercise needs
  for (const KnownAnswer& known : compile_known_answers(context, has_demo)) {
    context.tally.attempt("demo of " + known.name, [&] {
      const Capability capability = known.exercise->capability;
      if (!is_simulated.contains(capability)) {
        is_simulated[capability] = needs_simulator(context, capability);
      }
      return judge_demo(context.course, known, is_simulated[capability]);
    });
  }
}

}  // namespace kernelcraft
