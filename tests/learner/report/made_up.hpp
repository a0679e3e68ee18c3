#pragma once

// A learner's work on one exercise. The GPU and its times are made up.

#include "helpers.hpp"
#include "judge/catalog/catalog.hpp"
#include "learner/report/page.hpp"

namespace kernelcraft {

inline constexpr std::int64_t kNoon = 1'800'014'400;
inline constexpr const char* kGpu = "Made-up GPU";
inline constexpr const char* kTimedProblem = "n = 1000000";

// The baseline takes 8 ms. Twice its speed passes, and six times earns gold.
inline Result timed_result(double answer_ms) {
  Speed speed;
  speed.shape = kTimedProblem;
  speed.baseline.ms = 8;
  speed.answer.ms = answer_ms;
  speed.fastest_reference = Timing{.ms = 1.1};
  speed.required = 2;
  speed.gold = 6;
  speed.throughput = Throughput{400 / answer_ms, 500, "GB/s"};
  speed.roofline = Roofline{4e8, 1e8, 500, 10000};
  return {.exercise = "reduce",
          .source = "reduce.cu",
          .device = kGpu,
          .checks = {{Kind::correctness, "adds", Status::passed},
                     {Kind::speed, "is fast", speed.passes() ? Status::passed : Status::failed, "",
                      speed}}};
}

// On line 2, lane i loads word 2 i of shared memory, so lanes 0 and 16 meet in bank 0.
inline Result simulated_result(const std::string& finding) {
  WarpRequest request{.is_shared = true, .cost = 2, .bytes = 4, .lanes_together = 32};
  for (std::uint64_t lane = 0; lane < 32; ++lane) request.addresses.emplace_back(8 * lane);
  Counts counts;
  counts.instructions = 10;
  counts.active_lanes = 320;
  counts.shared_loads = {.requests = 5, .cost = 10, .ideal_cost = 5};
  return {.exercise = "reduce",
          .source = "reduce.cu",
          .backend = Backend::sim,
          .device = "Kernelcraft simulator",
          .checks = {{Kind::safety, kSimulatedSafety, Status::failed, "reduce.cu:2: " + finding}},
          .observation = {.problem = "n = 4",
                          .lines = {{"reduce.cu:2", counts, {request}}},
                          .wrong = WrongMap{"n = 4", "out", false, 1, 4, 1, 1, {"..xu"}}}};
}

// Too slow, passed, gold, and then a race. `text` is in the last source and in its finding.
inline History made_up_history(const std::string& text = "a race") {
  History history;
  history.add(timed_result(8), "slow", kNoon);
  history.add(timed_result(2), "better", kNoon + 600);
  history.add(timed_result(1.25), "best", kNoon + 1200);
  history.add(simulated_result(text), "// " + text + "\nsum += tile[2 * lane];\n", kNoon + 1800);
  history.add(VendorTime{kGpu, kTimedProblem, 1});
  return history;
}

inline std::string page_of(const History& history) {
  page::ExerciseWork work{find_exercise(kSourceDir, "reduce"), "Threads", {}, history};
  work.lesson_title = "Cooperating in a block";
  work.lesson_address = "lesson.html";
  work.standing.record(true, true, true, "best");
  return page::render_page({work}, read_file(kSourceDir / "common/learner/report/page.css"), kNoon);
}

}  // namespace kernelcraft
