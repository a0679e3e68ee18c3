#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "judge/compile/answer.hpp"
#include "model/gate.hpp"
#include "model/messages.hpp"
#include "model/result.hpp"

namespace kernelcraft {

std::uint64_t fresh_seed();

// What an answer's estimated time is set beside.
struct Yardstick {
  TimeEstimate baseline{};
  Gate gate{};
  std::uint64_t steps = 0;  // of warps, that the estimate of an answer may take
  double known_error = 1;   // the factor by which the plain solution's estimate is off
};

struct Judging {
  Purpose purpose = Purpose::check;
  Backend backend = Backend::gpu;
  std::uint64_t seed = fresh_seed();
  int repeats = 1;
  bool with_peer = false;
  bool observes = false;             // fills Result::observation
  bool all_sizes = false;            // on the simulator
  bool finishes_long_blocks = true;  // see model/long_blocks.hpp
  fs::path baseline_module{};        // instead of the one that Meson built
  std::vector<std::string> tool{};   // a profiler or a sanitizer to run the test under
  bool attached = false;             // the tool prints straight to the terminal
  std::map<std::string, std::string> environment{};
  std::string only_case{};                    // its name, or a part that no other name has
  std::string only_size{};                    // of that case
  bool is_refereed = false;                   // see harness/checks/exhibits.hpp
  bool is_built = false;                      // the caller has built all that the test needs
  bool has_gpu_turn = false;                  // the caller has waited for it: see gpu_turn.hpp
  std::optional<CalibratedSpeedups> gates{};  // instead of timing the solutions beside the answer
  std::optional<Result> simulated{};          // the simulator's verdict, if it is known already
  std::function<void(const Check&)> on_check{};  // told of each that the test finishes on a device
  std::optional<GpuModel> gpu_model{};           // for which the simulator estimates a speedup
  std::optional<Yardstick> yardstick{};          // for that GPU, if it is known already
};

struct TestRun {
  Result result;
  Exit exit;  // of the test process, or of the tool around it
};

// Builds what the exercise's test needs, and runs it on the answer in a child process.
TestRun run_test(const Course& course, const Exercise& exercise, const Answer& answer,
                 const Judging& judging);

Result judge(const Course& course, const Exercise& exercise, const Answer& answer,
             const Judging& judging = {});

}  // namespace kernelcraft
