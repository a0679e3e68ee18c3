#include "harness/timing/disturbance.hpp"

#include <algorithm>
#include <numeric>

#include "harness/timing/sampling.hpp"

namespace kernelcraft {
namespace {

constexpr int kMostMeasurements = 3;

// One busy program takes half of the time. A desktop's own drawing should stay below this.
constexpr double kMostShareLost = 0.1;

// Times that depend on the host or on the inputs vary by themselves, and so does a launch.
constexpr double kMostOverBest = 2;
constexpr double kLaunchJitterMs = 0.05;

// A few slow samples do not move a median, and so do no harm.
bool has_shifted_median(const std::vector<double>& times_ms) {
  return !times_ms.empty() &&
         summarize(times_ms).ms > kMostOverBest * std::ranges::min(times_ms) + kLaunchJitterMs;
}

}  // namespace

bool is_disturbed(const Evidence& evidence) {
  const std::vector<double>& lost = evidence.shares_lost;
  return std::reduce(lost.begin(), lost.end()) >
             kMostShareLost * static_cast<double>(lost.size()) ||
         std::ranges::any_of(evidence.times_ms, has_shifted_median);
}

Measurement measure_until_quiet(const std::function<Measurement()>& measure,
                                const std::function<void()>& pause) {
  for (int count = 1;; ++count) {
    Measurement latest = measure();
    if (latest.fault || !latest.was_disturbed || count == kMostMeasurements) return latest;
    pause();
  }
}

}  // namespace kernelcraft
