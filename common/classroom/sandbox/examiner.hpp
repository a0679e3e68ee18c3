#pragma once

// Judges strangers' answers to one exercise.

#include <map>
#include <string>
#include <vector>

#include "classroom/sandbox/gpu_pool.hpp"
#include "classroom/sandbox/sandbox.hpp"
#include "judge/run/judge.hpp"

namespace kernelcraft {

class Examiner {
 public:
  // `gpus` are those of the pool that can run the exercise. With none, the simulator is used.
  Examiner(const Course& course, const Exercise& exercise, const Sandbox& sandbox, GpuPool& pool,
           std::vector<std::string> gpus);

  // What must be built before any answer is judged.
  static std::vector<std::string> targets_for(const Exercise& exercise);

  // Builds the test, sets the gates, and proves on a solution that the sandbox and its limits let
  // a right answer pass. The gates are kept in `out` under `tests_digest`, so that they stay the
  // same for a whole class, however many runs that takes.
  void prepare(const fs::path& out, const std::string& tests_digest,
               const std::optional<GpuModel>& model);

  // False for a test whose results the referee cannot see.
  bool is_refereed() const { return is_refereed_; }

  // Throws CourseError where the machine may be at fault. Several threads may call it at once.
  Result examine(const fs::path& source) const;

 private:
  void calibrate(const fs::path& out, const std::string& tests_digest);
  Result judge_confined(const fs::path& source, const std::vector<std::string>& gpus) const;
  void judge_open_cases(const Course& confined, const Answer& answer, Result& result) const;
  Result try_solution(const fs::path& solution, const std::vector<std::string>& gpus);
  Exit run_on_gpu(Command command, const std::vector<fs::path>& readable,
                  const std::vector<std::string>& gpus, std::string& gpu_used) const;
  void hold_to_trial(Result& result) const;

  const Course& course_;
  Exercise exercise_;
  const Sandbox& sandbox_;
  GpuPool& pool_;
  std::vector<std::string> gpus_;

  std::vector<fs::path> for_compiler_;
  std::vector<fs::path> for_test_;
  CalibratedSpeedups gates_;
  std::optional<GpuModel> model_;  // only where there is no GPU
  std::optional<Yardstick> yardstick_;
  std::map<std::string, Speed> trial_speeds_;  // of the solution, by the GPU's name
  bool is_refereed_ = true;
};

}  // namespace kernelcraft
