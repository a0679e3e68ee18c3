#include "learner/terminal/comparison.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "base/text.hpp"

namespace kernelcraft {

std::string render_comparison(const std::vector<Counted>& counted) {
  const std::string& problem = counted.front().observation.problem;
  std::string text = fmt::format("What the simulator counted, with {}:\n{:<28}", problem, "");
  std::string left_out;
  std::vector<Counts> totals;
  for (const auto& [name, observation] : counted) {
    if (observation.problem != problem) {
      left_out += fmt::format("The {} was counted on another problem, so it is left out.\n", name);
      continue;
    }
    totals.push_back(total_of(observation.lines));
    text += fmt::format("{:>13}", name);
  }
  const auto add_row = [&](const std::string& name,
                           const std::function<std::uint64_t(const Counts&)>& count_in) {
    if (std::ranges::none_of(totals, count_in)) return;
    text += fmt::format("\n{:<28}", replace_all(name, "_", " "));
    for (const Counts& counts : totals) text += fmt::format("{:>13}", count_in(counts));
  };
  for (const TrafficCounter& each : kTrafficCounters) {
    add_row(fmt::format("{} requests", each.name),
            [&](const Counts& counts) { return (counts.*each.value).requests; });
    add_row(fmt::format("{} {}", each.name, each.unit),
            [&](const Counts& counts) { return (counts.*each.value).cost; });
  }
  for (const Counter& each : kCounters) add_row(each.name, std::mem_fn(each.value));
  return text + "\n" + left_out;
}

}  // namespace kernelcraft
