// The attempts with their times and counts, the newest first.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/terminal.hpp"
#include "learner/report/elements.hpp"
#include "learner/report/parts.hpp"

namespace kernelcraft::page {
namespace {

constexpr std::size_t kMostRows = 200;
constexpr std::size_t kMostRowsUnfolded = 8;

// Instructions, sectors and passes.
std::array<std::uint64_t, 3> costs_of(const Counts& counts) {
  return {counts.instructions, counts.global_loads.cost + counts.global_stores.cost,
          counts.shared_loads.cost + counts.shared_stores.cost};
}

std::string place_of(const Attempt& attempt) {
  if (attempt.device.empty()) return "did not run";
  return attempt.ran_on_gpu() ? attempt.device : "simulated";
}

}  // namespace

Html attempts_table(const History& history) {
  // A wrong answer stops at a smaller problem, whose counts would look like a gain.
  std::string problem;
  for (const Attempt& attempt : history.attempts) {
    const bool is_better_guide = attempt.status == Status::passed ||
                                 attempt.failure.starts_with("efficiency") || attempt.speed ||
                                 attempt.estimate;
    if (is_better_guide) problem = attempt.counted_problem;
  }
  const auto is_counted = [&](const Attempt& attempt) {
    return !problem.empty() && attempt.counted_problem == problem;
  };
  std::array<std::uint64_t, 3> most{};
  for (const Attempt& attempt : history.attempts) {
    if (!is_counted(attempt)) continue;
    std::ranges::transform(most, costs_of(attempt.counts), most.begin(), std::ranges::max);
  }

  const bool is_timed = history.last_timed() != nullptr;
  std::vector<Html> headings{"Attempt", "When", "Where", "Verdict"};
  if (is_timed) headings.emplace_back("Measured");
  const bool is_estimated = std::ranges::any_of(
      history.attempts, [](const Attempt& attempt) { return attempt.estimate.has_value(); });
  if (is_estimated) headings.emplace_back("Estimated");
  const std::array<const char*, 3> names{"Instructions", "Sectors", "Bank passes"};
  for (std::size_t cost = 0; cost < most.size(); ++cost) {
    if (most.at(cost) > 0) headings.emplace_back(names.at(cost));
  }

  HtmlRows rows;
  for (std::size_t number = history.attempts.size(); number > 0 && rows.size() < kMostRows;
       --number) {
    const Attempt& attempt = history.attempts[number - 1];
    const std::string_view outcome = attempt.outcome();
    std::vector<Html> row{
        std::to_string(number), local_time(attempt.time), place_of(attempt),
        styled("b", outcome, outcome) + " " + Html::element("small", attempt.failure)};
    if (const auto& speed = attempt.speed) {
      row.emplace_back(
          fmt::format("{} ms, {}x", figure(speed->answer.ms), figure(speed->speedup())));
    } else if (is_timed) {
      row.emplace_back();
    }
    if (is_estimated) row.emplace_back(attempt.estimate ? describe_speedup(*attempt.estimate) : "");
    for (std::size_t cost = 0; cost < most.size(); ++cost) {
      if (most.at(cost) == 0) continue;
      const std::uint64_t count = costs_of(attempt.counts).at(cost);
      row.push_back(is_counted(attempt) ? grouped(count) + bar(ratio(count, most.at(cost)))
                                        : Html());
    }
    rows.push_back(std::move(row));
  }

  Html content = scrolling("Your attempts", html_table(headings, rows));
  if (!problem.empty()) {
    content +=
        remark(fmt::format("The counts are the simulator's, with {}. Fewer is better.", problem));
  }
  std::string summary = counted(history.attempts.size(), "attempt");
  if (rows.size() < history.attempts.size())
    summary += fmt::format(", of which the last {}", rows.size());
  return styled("div", "attempts", folded(summary, content, rows.size() <= kMostRowsUnfolded));
}

}  // namespace kernelcraft::page
