#include "harness/timing/timing_loop.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "base/error.hpp"
#include "harness/buffers/kernels.hpp"
#include "harness/calls.hpp"
#include "harness/gpu.hpp"
#include "harness/session.hpp"
#include "harness/timing/ceilings.hpp"
#include "harness/timing/sampling.hpp"
#include "model/result.hpp"

namespace kernelcraft {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kRounds = 9;
constexpr int kBenchRounds = 31;
constexpr int kMostRounds = 61;
constexpr std::chrono::seconds kTimeForExtraRounds{2};
constexpr std::chrono::milliseconds kPauseAfterDisturbance{500};

void require_sound(const std::string& course_module, const Fault& fault) {
  if (!fault) return;
  throw CourseError(fmt::format("The course's own {} failed, so speed cannot be judged. {}",
                                course_module, *fault));
}

}  // namespace

TimingLoop::TimingLoop(Problem& problem) : problem_(problem) {
  const Plan& plan = session().plan;
  add_course_module(Role::baseline, plan.baseline);
  for (const std::string& path : plan.references) add_course_module(Role::reference, path);
  if (!plan.peer.empty()) add_course_module(Role::peer, plan.peer);
  runners_.push_back({Role::answer, plan.answer, session().answer.get()});
}

void TimingLoop::add_course_module(Role role, const std::string& path) {
  const Implementation& implementation = course_modules_.emplace_back(path);
  require_sound(path, implementation.fault());
  runners_.push_back({role, path, &implementation});
}

Fault TimingLoop::timed_call(Runner& runner) {
  const bool is_answer = runner.role == Role::answer;
  renew(problem_);
  Fault fault;
  double ms = 0;
  {
    std::optional<InAnswer> running;
    if (is_answer) running.emplace(problem_.shape());
    ms = stopwatch_.time([&] { fault = enter(*runner.implementation, problem_); });
    if (Fault left_behind = settle()) fault = std::move(left_behind);
  }
  // The first call also loads the module's kernels.
  if (fault || !std::exchange(runner.is_warm, true)) return fault;
  runner.times_ms.push_back(ms);

  const bool is_bench = session().plan.purpose == Purpose::bench;
  if (!(is_answer || is_bench) || !must_verify(ms, runner.fastest_verified_ms)) return {};
  runner.fastest_verified_ms = ms;
  if (!is_answer) return problem_.verify();
  ++session().verified_measured_calls;
  return inspect_answer(problem_);
}

Fault TimingLoop::take_sample(Runner& runner) {
  Fault fault = runner.is_warm ? Fault() : timed_call(runner);
  if (!fault) fault = timed_call(runner);
  if (runner.role != Role::answer) require_sound(runner.path, fault);
  return fault;
}

Fault TimingLoop::run() {
  const Measurement last = measure_until_quiet(
      [this] { return measure(); }, [] { std::this_thread::sleep_for(kPauseAfterDisturbance); });
  was_disturbed_ = last.was_disturbed;
  return last.fault;
}

std::optional<std::string> TimingLoop::disturbance() const {
  if (!was_disturbed_) return std::nullopt;
  const Plan& plan = session().plan;
  const bool has_marks = !plan.references.empty() || plan.calibration.contains(gpu().name);
  if (plan.min_speedup && has_marks) return kGpuWasBusy;
  return "Another program kept the GPU busy, so no time is shown. It would only have been advice.";
}

Measurement TimingLoop::measure() {
  for (Runner& runner : runners_) runner.times_ms.clear();
  shares_lost_ = {kernels::share_of_time_lost()};
  stopwatch_.calibrate();
  ceiling_ = measure_ceiling(problem_.work().kind, stopwatch_);
  if (Fault fault = take_rounds()) return {fault};

  Evidence evidence{{}, shares_lost_};
  for (const Runner& runner : runners_) {
    if (runner.role == Role::baseline || runner.role == Role::reference)
      evidence.times_ms.push_back(runner.times_ms);
  }
  return {.was_disturbed = is_disturbed(evidence)};
}

Fault TimingLoop::take_rounds() {
  const int rounds = session().plan.purpose == Purpose::bench ? kBenchRounds : kRounds;
  for (int round = 0; round < rounds; ++round) {
    for (Runner& runner : runners_) {
      if (has_had_its_share(runner.times_ms)) continue;
      if (Fault fault = take_sample(runner)) return fault;
    }
    shares_lost_.push_back(kernels::share_of_time_lost());
  }

  if (!is_too_close_to_call(speed())) return {};
  const auto deadline = Clock::now() + kTimeForExtraRounds;
  for (int round = rounds; round < kMostRounds && Clock::now() < deadline; ++round) {
    for (Runner& runner : runners_) {
      if (Fault fault = take_sample(runner)) return fault;
    }
    shares_lost_.push_back(kernels::share_of_time_lost());
  }
  return {};
}

std::vector<Timing> TimingLoop::timings(Role role) const {
  std::vector<Timing> found;
  for (const Runner& runner : runners_) {
    if (runner.role == role) found.push_back(summarize(runner.times_ms));
  }
  return found;
}

Gate TimingLoop::gate() const {
  std::optional<ReferenceSpeedups> measured;
  if (const std::vector<Timing> references = timings(Role::reference); !references.empty()) {
    const double baseline_ms = timings(Role::baseline).front().ms;
    measured = {baseline_ms / references.front().ms,
                baseline_ms / std::ranges::min(references, {}, &Timing::ms).ms};
  }
  return choose_gate(session().plan, gpu().name, measured);
}

Speed TimingLoop::speed() const {
  Speed speed;
  speed.baseline = timings(Role::baseline).front();
  speed.answer = timings(Role::answer).front();
  if (const std::vector<Timing> references = timings(Role::reference); !references.empty()) {
    speed.plain_reference = references.front();
    speed.fastest_reference = std::ranges::min(references, {}, &Timing::ms);
  }
  if (const std::vector<Timing> peers = timings(Role::peer); !peers.empty()) {
    speed.peer = peers.front();
  }
  const Gate marks = gate();
  speed.required = marks.required;
  speed.gold = marks.gold;
  speed.throughput = throughput_of(problem_.work(), speed.answer.ms, ceiling_);
  speed.implausible = speed.throughput && is_implausible(*speed.throughput);
  return speed;
}

}  // namespace kernelcraft
