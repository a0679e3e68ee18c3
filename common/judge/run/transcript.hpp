#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "model/messages.hpp"
#include "model/result.hpp"

namespace kernelcraft {

// In the message of a check that the time limit ended.
inline constexpr const char* kDidNotFinish = "did not finish within";

// Follows a test process's events, and accounts for every check that it planned, however it ends.
class Transcript {
 public:
  // The harness may take this long between events while the answer's code is not running.
  static constexpr Seconds kHarnessLimit{300};

  explicit Transcript(Seconds call_limit) : call_limit_(call_limit) {}

  // Returns how long the next event may take.
  Seconds record(const Event& event);

  const std::string& device() const { return device_; }
  const std::string& why_no_gpu() const { return why_no_gpu_; }
  const std::string& only_case() const { return only_case_; }
  const Observation& observation() const { return observation_; }

  // How long each call on this shape took by our own clock, the harness's part in it included.
  std::vector<Seconds> calls_on(const std::string& shape) const;

  // The check that was cut short fails, with the cause, and those after it are skipped. Throws
  // CourseError where the machine or the course was at fault.
  std::vector<Check> conclude(const Exit& exit) const;

  // The call that shows why this check failed, and how many calls came before it.
  std::optional<std::pair<FailedCall, std::size_t>> call_behind(const Check& failure) const;

 private:
  struct Call {
    std::size_t check;  // that made it
    std::string shape;
    bool stands_alone;
    bool is_faulty = false;
  };

  std::string cause_of(const Exit& exit) const;

  Seconds call_limit_;
  std::string device_;
  std::string why_no_gpu_;
  std::string only_case_;
  std::vector<Check> checks_;
  std::vector<Call> history_;
  Observation observation_;
  std::size_t finished_ = 0;
  std::optional<std::string> running_shape_;
  std::chrono::steady_clock::time_point called_;
  std::map<std::string, std::vector<Seconds>> calls_;
  std::optional<std::string> leak_;
  std::optional<std::string> broken_;
};

}  // namespace kernelcraft
