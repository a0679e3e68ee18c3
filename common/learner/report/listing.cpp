// The learner's source, with the counts in its margin and each finding under its line.

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "learner/report/elements.hpp"
#include "learner/report/parts.hpp"

namespace kernelcraft::page {
namespace {

constexpr std::size_t kMostLines = 2000;
constexpr double kWasteful = 1.5;  // times the least cost. A misaligned start alone costs 1.25

// The numbers N of each "`file`:N" in a text.
std::vector<std::size_t> lines_cited(std::string_view text, const std::string& file) {
  std::vector<std::size_t> lines;
  const std::string prefix = file + ":";
  for (auto at = text.find(prefix); at != std::string_view::npos; at = text.find(prefix, at + 1)) {
    const bool is_whole_name = at == 0 || contains("/ \n(", text.substr(at - 1, 1));
    const std::string_view rest = text.substr(at + prefix.size());
    std::size_t line = 0;
    const bool is_number =
        std::from_chars(rest.data(), rest.data() + rest.size(), line).ec == std::errc();
    if (is_whole_name && is_number) lines.push_back(line);
  }
  return lines;
}

// A message may hold several findings or compiler errors. Each starts at a line that cites the
// file.
std::vector<std::string> remarks_in(const std::string& message, const std::string& file) {
  std::vector<std::string> remarks;
  bool is_open = false;
  for (const std::string_view line : split_lines(message)) {
    if (!lines_cited(line, file).empty()) {
      remarks.emplace_back(line);
      is_open = true;
    } else if (line.empty()) {
      is_open = false;
    } else if (is_open) {
      remarks.back().append("\n").append(line);
    }
  }
  return remarks;
}

std::map<std::size_t, Html> notes_by_line(const std::vector<Check>& checks,
                                          const std::string& file) {
  std::map<std::size_t, Html> notes;
  std::set<std::string> seen;
  for (const Check& check : checks) {
    const char* classes = check.status == Status::failed ? "note failed" : "note skipped";
    for (const std::string& text : remarks_in(check.message, file)) {
      if (!seen.insert(text).second) continue;
      const std::vector<std::size_t> lines = lines_cited(text, file);
      notes[lines.front()] += styled("p", classes, text);
      for (const std::size_t other : std::set(lines.begin(), lines.end())) {
        if (other == lines.front()) continue;
        notes[other] +=
            styled("p", classes,
                   fmt::format("The note at line {} is about this line too.", lines.front()));
      }
    }
  }
  return notes;
}

Html chip(const std::string& words, bool is_wasteful) {
  return styled("span", is_wasteful ? "chip wasteful" : "chip", words) + " ";
}

Html traffic_chip(const char* name, const char* unit, const Traffic& traffic) {
  if (traffic.requests == 0) return {};
  std::string words = fmt::format("{}: {:.3g} {}", name, ratio(traffic.cost, traffic.requests),
                                  traffic.cost == traffic.requests ? unit : plural(unit));
  const bool is_wasteful = ratio(traffic.cost, traffic.ideal_cost) >= kWasteful;
  if (is_wasteful)
    words += fmt::format(", {:.3g} would do", ratio(traffic.ideal_cost, traffic.requests));
  return chip(words, is_wasteful);
}

Html margin_of(const Counts& counts) {
  Html margin = traffic_chip("load", "sector", counts.global_loads) +
                traffic_chip("store", "sector", counts.global_stores) +
                traffic_chip("shared load", "pass", counts.shared_loads) +
                traffic_chip("shared store", "pass", counts.shared_stores);
  if (const std::uint64_t atomics = counts.global_atomics + counts.shared_atomics; atomics > 0) {
    margin += chip(counted(atomics, "atomic"), false);
  }
  if (counts.local_bytes > 0) margin += chip(counted(counts.local_bytes, "local byte"), true);
  if (const double lanes = ratio(counts.active_lanes, counts.instructions); lanes < 28) {
    margin += chip(fmt::format("{:.2g} of 32 lanes", lanes), false);
  }
  return margin;
}

}  // namespace

Html listing(const ExerciseWork& work) {
  const History& history = work.history;
  const std::vector<std::string_view> lines = split_lines(history.source);
  if (lines.empty()) return {};
  const std::string file = work.exercise.id + ".cu";
  std::map<std::size_t, Html> notes = notes_by_line(history.checks, file);
  std::map<std::size_t, Counts> counts;
  std::uint64_t busiest = 0;
  for (const SimReport::Line& line : history.observation.lines) {
    for (const std::size_t number : lines_cited(line.place, file)) counts[number] = line.counts;
    busiest = std::max(busiest, line.counts.instructions);
  }

  Html rows;
  for (std::size_t number = 1; number <= std::min(lines.size(), kMostLines); ++number) {
    Html row;
    if (const auto found = counts.find(number); found != counts.end()) {
      const std::uint64_t instructions = found->second.instructions;
      row = styled("td", "costs", margin_of(found->second)) +
            styled("td", "heat", grouped(instructions) + bar(ratio(instructions, busiest)));
    } else if (!counts.empty()) {
      row = styled("td", "costs", "") + styled("td", "heat", "");
    }
    row += Html::element("th", std::to_string(number), {{"scope", "row"}});
    row += Html::element("td", Html::element("code", lines[number - 1]) + notes[number]);
    rows += styled("tr", notes[number].empty() ? "" : "noted", row) + "\n";
  }

  Html html;
  if (!counts.empty()) {
    html += remark(
        fmt::format("Simulated with {}. The margin has the average cost of one warp's "
                    "request, in 32-byte sectors "
                    "of global memory or passes over the banks of shared memory, and the warp "
                    "instructions that the line ran.",
                    history.observation.problem));
  }
  html += scrolling("Your source", styled("table", "listing", rows));
  if (lines.size() > kMostLines)
    html += remark(fmt::format("Only the first {} lines are shown.", grouped(kMostLines)));
  return html;
}

}  // namespace kernelcraft::page
