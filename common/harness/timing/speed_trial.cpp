#include <algorithm>

#include <fmt/format.h>

#include "harness/calls.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"
#include "harness/timing/ceilings.hpp"
#include "harness/timing/estimate_trial.hpp"
#include "harness/timing/timing_loop.hpp"
#include "harness/trials.hpp"

namespace kernelcraft {
namespace {

// The last repeat's figures, with how the verdict and the speedup varied over all of them.
Speed summarize_repeats(const std::vector<Speed>& repeats) {
  const auto verdict = [](const Speed& speed) {
    return std::pair(speed.required.has_value(), speed.passes());
  };
  Speed speed = repeats.back();
  speed.repeats = static_cast<int>(repeats.size());
  speed.flips = static_cast<int>(std::ranges::count_if(
      repeats, [&](const Speed& repeat) { return verdict(repeat) != verdict(repeats.front()); }));
  const auto [lowest, highest] = std::ranges::minmax(repeats, {}, &Speed::speedup);
  speed.lowest_speedup = lowest.speedup();
  speed.highest_speedup = highest.speedup();
  return speed;
}

// Catch2's SKIP cannot be used here, inside the argument of an assertion.
Outcome skipped(std::string reason) {
  session().why_skipped = std::move(reason);
  return {};
}

// There is no time to take, but the answer can still be watched over a run of calls on this
// problem.
Outcome rehearse(Problem& problem) {
  // Only a problem that memory bounds has few enough instructions.
  if (problem.work().kind != Work::Kind::bytes) return skipped(kNoTimeOnSimulator);
  constexpr int kCalls = 10;  // as many as a GPU makes
  Session& seen = session();
  for (int call = 0; call < kCalls; ++call) {
    Fault fault = call_answer(problem);
    if (!fault) fault = inspect_answer(problem);
    ++seen.verified_measured_calls;
    if (!fault) continue;
    if (!seen.sim_limit) seen.wrong_while_measured = on_shape(problem, fault);
    break;
  }
  return skipped(kNoTimeOnSimulator);
}

}  // namespace

Outcome speed_on(Problem&& problem) {
  // A test may time several problems, and a later one must not clear an earlier one's fault.
  if (session().wrong_while_measured) return skipped(kEarlierFailure);
  if (session().plan.purpose == Purpose::estimate) estimate_and_exit(problem);
  if (is_simulated()) return rehearse(problem);
  profile_and_exit_if_asked(problem);
  TimingLoop loop(problem);
  std::vector<Speed> repeats;
  for (int repeat = 0; repeat < session().plan.repeats; ++repeat) {
    session().wrong_while_measured = on_shape(problem, loop.run());
    if (session().wrong_while_measured) return skipped("A wrong result has no speed.");
    if (const std::optional<std::string> why = loop.disturbance()) return skipped(*why);
    repeats.push_back(loop.speed());
  }

  Speed& speed = session().speed.emplace(summarize_repeats(repeats));
  speed.shape = problem.shape();
  if (session().plan.observes && speed.throughput) {
    speed.roofline = roofline_of(problem.work(), *speed.throughput);
  }
  if (!speed.required) return skipped(loop.gate().why_none);
  if (speed.passes()) return {};
  return {fmt::format("Right, but too slow: {:.2f}x the baseline's speed, and {:.2f}x passes.",
                      speed.speedup(), *speed.required)};
}

}  // namespace kernelcraft
