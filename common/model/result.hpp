#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "model/check.hpp"
#include "model/observation.hpp"

namespace kernelcraft {

// The call of the answer in which a failure showed.
struct FailedCall {
  std::string test_case;  // empty for the file's start-up code
  std::string size;
  bool stands_alone = false;  // it can be made without the other sizes of its case
};

// Why a speed check that has a gate is skipped when its times were disturbed.
inline constexpr const char* kGpuWasBusy =
    "Another program kept the GPU busy during three measurements, so the times mean nothing.";

// The verdict on one answer. Every renderer works from this alone.
struct Result {
  std::string exercise;
  std::filesystem::path source;
  Backend backend = Backend::gpu;
  std::string device{};      // empty where none was used
  std::string why_no_gpu{};  // where one was looked for, and none was found
  std::uint64_t seed = 0;
  std::vector<Check> checks{};
  std::string only_case{};  // if this is the verdict on one case, and not on the exercise
  std::string only_size{};
  std::optional<FailedCall> failed_call{};
  std::string output{};  // what the answer printed: in that call, if there is one
  std::string repeat_command{};
  std::string case_command{};                     // repeats the failed call alone
  Observation observation{};                      // empty unless it was asked for
  std::optional<std::string> doubt_about_time{};  // where the runner's own clock disagrees

  // Replaces the check of the same name, or adds it.
  void set_check(Check check);

  // Passed means that no check failed and that correctness was really checked, or the one case.
  Status status() const;

  // Whether a check has failed that is about more than speed.
  bool shows_a_mistake() const;

  const Check* first_failure() const;
  const Speed* speed() const;
  const Estimate* estimate() const;
  bool earns_gold() const;

  // Whether a speed gate was applied. Where none was, the efficiency checks decide.
  bool was_gated() const;

  // Whether a gate was due, and a busy GPU kept it from being applied. That is never a pass.
  bool was_disturbed() const;

  // Whether the simulator could not execute the answer for some check.
  bool needs_review() const;

  // The reason given by the first check that was skipped.
  std::string why_skipped() const;
};

}  // namespace kernelcraft
