#include "classroom/scoring/gain.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

namespace kernelcraft {
namespace {

// Noise, or a change that only disguises the supplied code, stays under this factor.
constexpr double kLeastGain = 1.15;

// By ratios, so that halving a time or a count is always the same step.
double share_of_way(double gained, double needed) {
  if (gained >= needed) return 1;
  if (gained <= kLeastGain) return 0;
  return std::log(gained / kLeastGain) / std::log(needed / kLeastGain);
}

bool is_met(const Check& check) {
  return check.status == Status::passed && check.excess.value_or(0) <= 1;
}

bool was_made(const Check& check) { return check.status != Status::skipped || check.is_advice; }

// Of one check that some supplied code misses, or that the answer does.
double share_of(const Check* own, const std::vector<const Check*>& missed) {
  if (own == nullptr || !was_made(*own)) return 0;
  if (is_met(*own)) return 1;
  double share = missed.empty() ? 0 : 1;
  for (const Check* other : missed) {
    if (own->excess <= 1.0 || other->excess <= 1.0) return 0;
    share = std::min(share, share_of_way(*other->excess / *own->excess, *other->excess));
  }
  return share;
}

}  // namespace

Gain measured_gain(const Speed& speed, const std::vector<Result>& supplied) {
  double start = 1;
  for (const Result& each : supplied) {
    if (const Speed* other = each.speed(); other != nullptr && other->speedup() > kLeastGain)
      start = std::max(start, other->speedup());
  }
  const double share = speed.passes() ? 1
                                      : share_of_way(speed.speedup() / start,
                                                     std::max(*speed.required / start, kLeastGain));
  return {share, fmt::format("It is {:.3g} times as fast as the baseline, and the gate is {:.3g}. "
                             "That is {:.0f}% of the way.",
                             speed.speedup(), *speed.required, std::floor(100 * share))};
}

Gain estimated_gain(const Estimate& estimate) {
  const double required = estimate.required.value();
  const double share = share_of_way(estimate.speedup(), required);
  return {share,
          fmt::format("Its speedup on the {} is estimated as {}, and the gate is {:.3g}. That "
                      "is {:.0f}% of the way.",
                      estimate.gpu, describe_speedup(estimate), required, std::floor(100 * share))};
}

std::optional<Gain> counted_gain(const Result& result, const std::vector<Result>& supplied) {
  // The checks that show a gain, and those in which the answer has become worse.
  std::map<std::string, std::vector<const Check*>> missed;
  for (const Result& each : supplied) {
    bool misses_one = false;
    for (const Check& check : each.checks) {
      if (check.kind != Kind::efficiency || !was_made(check) || is_met(check)) continue;
      missed[check.name].push_back(&check);
      misses_one = true;
    }
    if (!misses_one) return std::nullopt;
  }
  for (const Check& check : result.checks) {
    const bool counts = supplied.empty() || (was_made(check) && !is_met(check));
    if (check.kind == Kind::efficiency && counts) missed.try_emplace(check.name);
  }
  if (missed.empty()) return Gain{1, "It has no efficiency checks."};

  double sum = 0;
  for (const auto& [name, others] : missed) {
    const auto own = std::ranges::find(result.checks, name, &Check::name);
    sum += share_of(own == result.checks.end() ? nullptr : &*own, others);
  }
  const double share = sum / static_cast<double>(missed.size());
  return Gain{share,
              fmt::format("By the efficiency checks, it has come {:.0f}% of the way from the "
                          "supplied code to their limits.",
                          std::floor(100 * share))};
}

}  // namespace kernelcraft
