#include "learner/terminal/counts.hpp"

#include <fmt/format.h>

namespace kernelcraft {
namespace {

// "32 (4)": the cost of a request, and what would do.
std::string cost_cell(const Traffic& traffic) {
  if (traffic.requests == 0) return "";
  return fmt::format("{:.3g} ({:.3g})", ratio(traffic.cost, traffic.requests),
                     ratio(traffic.ideal_cost, traffic.requests));
}

std::string count_cell(std::uint64_t count) { return count == 0 ? "" : std::to_string(count); }

template <class... Cells>
std::string row(const Cells&... cells) {
  return fmt::format("{:<24}{:>12}{:>6}{:>13}{:>13}{:>13}{:>13}{:>10}{:>12}\n", cells...);
}

}  // namespace

std::string render_line_counts(const std::vector<SimReport::Line>& lines) {
  std::string text =
      "Global memory in sectors a request, shared memory in turns a request, and in brackets what "
      "would do.\n" +
      row("line", "instructions", "lanes", "global load", "global store", "shared load",
          "shared store", "atomics", "local bytes");
  for (const auto& [place, counts, costliest] : lines) {
    text += row(place, counts.instructions,
                fmt::format("{:.3g}", ratio(counts.active_lanes, counts.instructions)),
                cost_cell(counts.global_loads), cost_cell(counts.global_stores),
                cost_cell(counts.shared_loads), cost_cell(counts.shared_stores),
                count_cell(counts.global_atomics + counts.shared_atomics),
                count_cell(counts.local_bytes));
  }
  return text;
}

std::string render_counts(const SimReport& report) {
  return render_line_counts(report.lines) + fmt::format("Launches: {}", report.launches.size());
}

}  // namespace kernelcraft
