#pragma once

#include <deque>
#include <limits>
#include <memory>
#include <vector>

#include "harness/implementation.hpp"
#include "harness/problem.hpp"
#include "harness/timing/gate.hpp"
#include "harness/timing/stopwatch.hpp"

namespace kernelcraft {

// Times the answer, the baseline, the references and the peer in turn, round after round, so
// that a change of clocks or of load affects them all alike.
class TimingLoop {
 public:
  explicit TimingLoop(Problem& problem);

  // Takes a fresh set of samples. Returns the answer's fault, if it turns out to be wrong.
  Fault run();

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
  Fault take_sample(Runner& runner);
  Fault timed_call(Runner& runner);
  std::vector<Timing> timings(Role role) const;

  Problem& problem_;
  Stopwatch stopwatch_;
  double ceiling_;
  std::deque<Implementation> course_modules_;
  std::vector<Runner> runners_;
};

}  // namespace kernelcraft
