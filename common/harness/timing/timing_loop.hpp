#pragma once

#include <deque>
#include <limits>
#include <memory>
#include <vector>

#include "harness/implementation.hpp"
#include "harness/problem.hpp"
#include "harness/timing/disturbance.hpp"
#include "harness/timing/stopwatch.hpp"
#include "model/gate.hpp"

namespace kernelcraft {

// Times the answer, the baseline, the references and the peer in turn, round after round, so
// that a change of clocks or of load affects them all alike.
class TimingLoop {
 public:
  explicit TimingLoop(Problem& problem);

  // Takes a fresh set of samples, and more sets if another program disturbs it. Returns the
  // answer's fault, if it turns out to be wrong.
  Fault run();

  // Why the figures of the last run must not be used, if every set was disturbed.
  std::optional<std::string> disturbance() const;

  // The figures of the last run, and the gate that they give.
  Speed speed() const;
  Gate gate() const;

 private:
  enum class Role { baseline, reference, peer, answer };
  struct Runner {
    Role role;
    std::string path;
    const Implementation* implementation;
    std::vector<double> times_ms{};
    double fastest_verified_ms = std::numeric_limits<double>::infinity();
    bool is_warm = false;
  };

  void add_course_module(Role role, const std::string& path);
  Measurement measure();
  Fault take_rounds();
  Fault take_sample(Runner& runner);
  Fault timed_call(Runner& runner);
  std::vector<Timing> timings(Role role) const;

  Problem& problem_;
  Stopwatch stopwatch_;
  double ceiling_ = 0;
  std::vector<double> shares_lost_;
  bool was_disturbed_ = false;
  std::deque<Implementation> course_modules_;
  std::vector<Runner> runners_;
};

}  // namespace kernelcraft
