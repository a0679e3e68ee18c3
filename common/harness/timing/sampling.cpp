#include "harness/timing/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kernelcraft {

Timing summarize(std::vector<double> times_ms) {
  std::ranges::sort(times_ms);
  const auto quantile = [&](double share) {
    const double position = share * static_cast<double>(times_ms.size() - 1);
    const double below = std::floor(position);
    return std::lerp(times_ms[static_cast<std::size_t>(below)],
                     times_ms[static_cast<std::size_t>(std::ceil(position))], position - below);
  };
  const double median = quantile(0.5);
  return {median, (quantile(0.75) - quantile(0.25)) / median, static_cast<int>(times_ms.size())};
}

bool has_had_its_share(const std::vector<double>& times_ms) {
  const double total_ms = std::accumulate(times_ms.begin(), times_ms.end(), 0.0);
  return total_ms > (times_ms.size() < 3 ? 2000 : 100);
}

bool is_too_close_to_call(const Speed& speed) {
  const double reference_spread = speed.plain_reference ? speed.plain_reference->spread : 0;
  const double noise =
      std::max(0.03, speed.baseline.spread + speed.answer.spread + reference_spread);
  const auto is_near = [&](std::optional<double> mark) {
    return mark && std::abs(std::log(speed.speedup() / *mark)) < noise;
  };
  return is_near(speed.required) || is_near(speed.gold);
}

bool must_verify(double ms, double fastest_verified_ms) { return ms < 0.95 * fastest_verified_ms; }

}  // namespace kernelcraft
