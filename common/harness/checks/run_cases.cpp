#include "harness/checks/run_cases.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "harness/buffers/buffer.hpp"
#include "harness/calls.hpp"
#include "harness/checks/catch_cases.hpp"
#include "harness/checks/choice.hpp"
#include "harness/checks/exhibits.hpp"
#include "harness/checks/large_trial.hpp"
#include "harness/gpu.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

struct Step {
  Check check;
  std::function<void(Check&)> run;
};

bool answer_is_wrong = false;

void skip(Check& check, std::string reason) {
  check.status = Status::skipped;
  check.message = std::move(reason);
}

void conclude(Check& check, const Fault& fault) {
  check.status = fault ? Status::failed : Status::passed;
  check.message = fault.value_or("");
}

// Skips a check, and returns true, if the answer cannot be called (again).
bool is_obstructed(Check& check) {
  const Session& seen = session();
  if (why_no_gpu()) {
    skip(check, fmt::format("Needs a GPU: {}.", *why_no_gpu()));
  } else if (seen.sim_limit) {
    skip(check, *seen.sim_limit);
    check.needs_review = true;
  } else if (answer_is_wrong || seen.device_lost) {
    skip(check, kEarlierFailure);
  } else {
    return false;
  }
  return true;
}

Step loading_step() {
  return {{Kind::build, "defines the API"}, [](Check& check) {
            const InAnswer running("the file's start-up code");
            session().answer = std::make_unique<Implementation>(session().plan.answer);
            conclude(check, session().answer->fault());
            answer_is_wrong = check.status == Status::failed;
          }};
}

// The simulator judges a problem that does not fit on this GPU.
Check run_large_case(const TestCase& test_case) try {
  const LargeCase large;
  return run_case(test_case);
} catch (const CourseError&) {
  const std::optional<std::string> lack = std::exchange(session().lack_of_memory, {});
  if (!lack) throw;
  return {test_case.kind, test_case.name, Status::skipped, *lack};
}

bool is_refereed(const TestCase& test_case) {
  return test_case.kind == Kind::correctness && !test_case.is_large;
}

// Only the outputs count. What else a case asserts is about a call, and the referee makes none.
void run_as_referee(const TestCase& test_case, Check& check) {
  begin_exhibits(test_case.name, true);
  try {
    run_case(test_case);
  } catch (const CourseError& error) {
    // A case may count on an earlier one, which this answer has failed.
    if (!refutation()) return skip(check, error.what());
  }
  conclude(check, refutation());
}

void run_as_check(const TestCase& test_case, Check& check) {
  Session& seen = session();
  const bool estimates = seen.plan.purpose == Purpose::estimate;
  if (is_simulated() && !seen.plan.all_sizes && !estimates && check.kind == Kind::speed) {
    return skip(check, kNoTimeOnSimulator);
  }
  if (is_obstructed(check)) return;
  if (check.kind == Kind::speed && (seen.stray_write || seen.changed_input)) {
    return skip(check, kEarlierFailure);
  }

  check = run_at_chosen_size(test_case, [&] {
    begin_exhibits(test_case.name, is_refereed(test_case));
    return test_case.is_large || estimates ? run_large_case(test_case) : run_case(test_case);
  });
  if (std::exchange(seen.ran_in_part, false) && check.status == Status::passed)
    check.message =
        "At the largest sizes, only a part of the work was simulated. A GPU does it all.";
  const std::optional<std::string> why_unfinished = std::exchange(seen.why_unfinished, {});
  if (why_unfinished && check.status == Status::passed) {
    skip(check, *why_unfinished);
    check.needs_review = true;
  }
  if (const auto reason = std::exchange(seen.why_skipped, {})) skip(check, *reason);
  check.speed = std::exchange(seen.speed, std::nullopt);
  check.counts = std::exchange(seen.counted, std::nullopt);
  check.excess = std::exchange(seen.excess, std::nullopt);

  // Where the simulator stopped the kernel, its own report says more than the missing result.
  const bool was_stopped = seen.device_lost && seen.sim_findings && check.kind == Kind::correctness;
  if (seen.sim_limit || was_stopped) is_obstructed(check);
  answer_is_wrong =
      check.status == Status::failed && check.kind != Kind::speed && check.kind != Kind::efficiency;
}

// Reports what the calls so far have shown. Finding nothing is a pass only if they all ran.
Step summary_step(Kind kind, const char* name, const Fault& fault, const std::size_t& calls) {
  return {{kind, name}, [&fault, &calls](Check& check) {
            if (!fault && is_obstructed(check)) return;
            if (!fault && calls == 0) return skip(check, kNothingToSumUp);
            conclude(check, fault);
            if (!fault && check.name == kSimulatedSafety)
              check.message = session().sim_notes.value_or("");
          }};
}

std::vector<Kind> kinds_for(Purpose purpose) {
  switch (purpose) {
    case Purpose::bench:
    case Purpose::estimate:
      return {Kind::speed};
    case Purpose::profile:
      return {Kind::speed, Kind::correctness};
    case Purpose::profile_counted:
      return {Kind::efficiency};
    case Purpose::sanitize:
    case Purpose::referee:
      return {Kind::correctness};
    case Purpose::check:
    case Purpose::debug:
      break;
  }
  // Cases tagged [build] tamper with the answer's launches, which may upset state that it keeps.
  if (!is_simulated()) return {Kind::correctness, Kind::safety, Kind::speed, Kind::build};
  return {Kind::correctness, Kind::safety, Kind::efficiency, Kind::speed, Kind::build};
}

std::vector<Step> referees_steps(const std::vector<TestCase>& cases) {
  std::vector<Step> steps{{{Kind::build, "starts", Status::passed}, [](Check&) {}}};
  for (const TestCase& each : cases) {
    if (is_refereed(each))
      steps.push_back({{each.kind, each.name}, std::bind_front(run_as_referee, each)});
  }
  return steps;
}

std::vector<Step> plan_steps() {
  const Session& seen = session();
  const bool is_sanitized = seen.plan.purpose == Purpose::sanitize;
  const std::vector<TestCase> cases = chosen_cases();
  if (!seen.plan.only_case.empty()) seen.send({Event::Type::chosen, cases.front().name});
  if (seen.plan.purpose == Purpose::referee) return referees_steps(cases);

  std::vector<Step> steps{loading_step()};
  for (const Kind kind : kinds_for(seen.plan.purpose)) {
    for (const TestCase& test_case : cases) {
      if (test_case.kind != kind || (is_sanitized && test_case.is_large)) continue;
      steps.push_back({{kind, test_case.name}, std::bind_front(run_as_check, test_case)});
    }
  }
  if (is_sanitized) return steps;

  const Kind measuring = is_simulated() ? Kind::efficiency : Kind::speed;
  if (std::ranges::count(cases, measuring, &TestCase::kind) > 0) {
    steps.push_back(summary_step(Kind::correctness, "stays right while it is measured",
                                 seen.wrong_while_measured, seen.verified_measured_calls));
  }
  if (is_simulated()) {
    steps.push_back(
        summary_step(Kind::safety, kSimulatedSafety, seen.sim_findings, seen.inspected_calls));
  }
  steps.push_back(summary_step(Kind::safety, "writes only inside its buffers", seen.stray_write,
                               seen.inspected_calls));
  steps.push_back(summary_step(Kind::safety, "leaves its inputs unchanged", seen.changed_input,
                               seen.inspected_calls));
  return steps;
}

void run_steps() {
  if (is_simulated() != (session().plan.backend == Backend::sim)) {
    throw CourseError(
        "The test loaded the wrong CUDA runtime. Is LD_PRELOAD or LD_LIBRARY_PATH set?");
  }
  // Before anything asks about the device.
  if (const auto& rates = session().plan.rates) present_gpu(*rates);
  if (why_no_gpu()) session().send({Event::Type::no_gpu, *why_no_gpu()});
  set_schedule(kUsualSchedule);
  std::vector<Step> steps = plan_steps();
  Event planned{Event::Type::planned, why_no_gpu() ? "" : gpu().name};
  for (const Step& step : steps) planned.checks.push_back(step.check);
  session().send(planned);

  for (Step& step : steps) {
    step.run(step.check);
    session().send({Event::Type::finished, "", {step.check}});
  }
  if (session().plan.observes) session().send({Event::Type::observed, "", {}, session().observed});
}

}  // namespace

void run_planned_checks() {
  const char* plan_path = std::getenv(kPlanVariable);
  if (plan_path == nullptr) {
    std::fputs("This test is run by the course: ./course check EXERCISE\n", stderr);
    std::exit(2);
  }
  // What the answer prints should survive its crash.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    session().plan = decode_plan(read_file(plan_path));
    if (session().plan.purpose != Purpose::debug) fs::remove(plan_path);  // it holds the token
    if (session().plan.purpose == Purpose::sanitize) use_bare_buffers();
    run_steps();
  } catch (const std::exception& error) {
    session().send({Event::Type::broken, error.what()});
  }
  // The verdicts are in. The answer's destructors get no chance to crash or hang.
  std::fflush(stdout);
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace kernelcraft
