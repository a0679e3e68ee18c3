#include "judge/run/referee.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace kernelcraft {
namespace {

// The runner's clock also sees the flush of the cache, the waits and two messages.
constexpr double kSlackMs = 0.5;
constexpr double kSlackFactor = 1.25;
constexpr int kFewestCalls = 3;

}  // namespace

std::optional<Check> objection_to(const std::vector<Check>& reported,
                                  const std::vector<Check>& refereed) {
  for (const Check& ruling : refereed) {
    if (ruling.status != Status::failed) continue;
    const auto is_admitted = [&](const Check& check) {
      return check.kind == ruling.kind && check.name == ruling.name &&
             check.status != Status::passed;
    };
    if (std::ranges::any_of(reported, is_admitted)) continue;
    return Check{Kind::build, kConfirmedOutputs, Status::failed,
                 fmt::format("The process that held the answer reported no fault in \"{}\". A "
                             "process without the answer then judged its outputs.\n{}",
                             ruling.name, ruling.message)};
  }
  return std::nullopt;
}

std::optional<std::string> doubt_about(const Speed& reported, std::vector<Seconds> calls) {
  if (std::ssize(calls) < std::max(reported.answer.samples, kFewestCalls)) {
    return fmt::format("The test reported a time, but the runner saw only {} timed calls.",
                       calls.size());
  }
  std::ranges::sort(calls);
  const double ms = 1000 * calls[calls.size() / 2].count();
  if (reported.answer.ms > 0 && ms <= kSlackFactor * reported.answer.ms + kSlackMs)
    return std::nullopt;
  return fmt::format(
      "The test reported {:.3g} ms a call, and the runner's own clock saw {:.3g} ms. Either the "
      "machine was busy, or the report is false.",
      reported.answer.ms, ms);
}

}  // namespace kernelcraft
