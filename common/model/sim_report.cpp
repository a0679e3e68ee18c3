#include "model/sim_report.hpp"
#include "base/json.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/format.h>

namespace kernelcraft {
namespace {

std::uint64_t number(const Json& entry, const std::string& key) { return entry.at(key); }

std::string text(const Json& entry, const char* key) { return entry.at(key); }

// The folder is left out: a source is compiled from a temporary copy.
std::string file_of(const Json& entry) {
  return std::filesystem::path(text(entry, "file")).filename();
}

std::string place_prefix(const Json& entry) {
  const std::uint64_t line = number(entry, "line");
  return line == 0 ? "" : fmt::format("{}:{}: ", file_of(entry), line);
}

std::string coordinates(const Json& xyz) {
  return fmt::format("({}, {}, {})", xyz.at(0).get<unsigned>(), xyz.at(1).get<unsigned>(),
                     xyz.at(2).get<unsigned>());
}

std::uint64_t volume(const Json& xyz) {
  return xyz.at(0).get<std::uint64_t>() * xyz.at(1).get<unsigned>() * xyz.at(2).get<unsigned>();
}

std::string describe_finding(const Json& finding) {
  std::string description = fmt::format("{}{}: {}\n", place_prefix(finding), text(finding, "kind"),
                                        text(finding, "message"));
  if (!text(finding, "kernel").empty()) {
    description += fmt::format("In {}, block {}, thread {}.\n", text(finding, "kernel"),
                               coordinates(finding.at("block")), coordinates(finding.at("thread")));
  }
  if (finding.contains("schedule")) {
    description += fmt::format("Under the schedule '{}'.\n", text(finding, "schedule"));
  }
  return description + text(finding, "cure");
}

Communication communication_in(const Json& launch) {
  const std::string name = text(launch, "communication");
  if (name == "handshakes") return Communication::handshakes;
  return name == "atomics" ? Communication::atomics : Communication::none;
}

Counts counts_in(const Json& line) {
  Counts counts;
  for (const auto& [name, value] : kCounters) counts.*value = number(line, name);
  for (const auto& [name, unit, value] : kTrafficCounters) {
    counts.*value = {number(line, fmt::format("{}_requests", name)),
                     number(line, fmt::format("{}_{}", name, unit)),
                     number(line, fmt::format("{}_ideal_{}", name, unit))};
  }
  return counts;
}

void keep_costliest(std::vector<WarpRequest>& kept, const Json& line, bool is_shared,
                    bool is_store) {
  const auto found = line.find(
      fmt::format("{}_costliest", kTrafficCounters.at(traffic_index(is_shared, is_store)).name));
  if (found == line.end()) return;
  WarpRequest request{is_shared, is_store, number(*found, "cost"), number(*found, "bytes"),
                      number(*found, "lanes_together")};
  for (const Json& address : found->at("addresses")) {
    request.addresses.push_back(address.is_null() ? std::nullopt
                                                  : std::optional(address.get<std::uint64_t>()));
  }
  const auto rival = std::ranges::find_if(kept, [&](const WarpRequest& each) {
    return each.is_shared == is_shared && each.is_store == is_store;
  });
  if (rival == kept.end()) {
    kept.push_back(std::move(request));
  } else if (request.cost > rival->cost) {
    *rival = std::move(request);
  }
}

// A line that several kernels inline is listed once for each. Here it is one line.
std::vector<SimReport::Line> lines_in(const Json& entries) {
  std::map<std::pair<std::string, std::uint64_t>, SimReport::Line> by_place;
  for (const Json& entry : entries) {
    const std::string file = file_of(entry);
    const std::uint64_t at = number(entry, "line");
    SimReport::Line& line = by_place[{file, at}];
    line.place = at == 0 ? "(no line)" : fmt::format("{}:{}", file, at);
    line.counts += counts_in(entry);
    for (const bool is_shared : {false, true}) {
      for (const bool is_store : {false, true})
        keep_costliest(line.costliest, entry, is_shared, is_store);
    }
  }

  std::vector<SimReport::Line> lines;
  lines.reserve(by_place.size());
  for (auto& [place, line] : by_place) lines.push_back(std::move(line));
  return lines;
}

}  // namespace

Counts SimReport::total() const { return total_of(lines); }

Communication SimReport::communication() const {
  Communication most = Communication::none;
  for (const Launch& launch : launches) most = std::max(most, launch.communication);
  return most;
}

Counts total_of(const std::vector<SimReport::Line>& lines) {
  Counts sum;
  for (const SimReport::Line& line : lines) sum += line.counts;
  return sum;
}

SimReport parse_sim_report(std::string_view json_text) {
  const Json document = parse_json(json_text);
  SimReport report;
  for (const Json& finding : document.at("findings")) {
    report.findings.push_back(describe_finding(finding));
  }
  for (const Json& note : document.at("notes")) {
    report.notes.push_back(fmt::format("{}note: {}", place_prefix(note), text(note, "message")));
  }
  for (const Json& limit : document.at("unsupported")) {
    report.unsupported.push_back(fmt::format(
        "{}unsupported: {}\nThis is a limit of the simulator, not a fault in your code.",
        place_prefix(limit), text(limit, "what")));
  }
  if (const auto failure = document.find("last_failure"); failure != document.end()) {
    report.last_failure =
        fmt::format("{}note: {}", place_prefix(*failure), text(*failure, "message"));
  }
  report.lines = lines_in(document.at("lines"));
  for (const Json& launch : document.at("launches")) {
    report.launches.push_back({.blocks = volume(launch.at("grid")),
                               .threads_per_block = volume(launch.at("block")),
                               .kernel = text(launch, "kernel"),
                               .cluster_blocks = volume(launch.at("cluster")),
                               .shared_bytes = number(launch, "shared_bytes"),
                               .registers = number(launch, "registers"),
                               .stack_bytes = number(launch, "stack_bytes"),
                               .stream = number(launch, "stream"),
                               .from_device = launch.at("from_device"),
                               .from_graph = launch.at("from_graph"),
                               .communication = communication_in(launch)});
  }
  for (const Json& copy : document.at("copies")) {
    report.copies.push_back({text(copy, "direction"), number(copy, "bytes"), number(copy, "stream"),
                             copy.at("pinned") == true && copy.at("async") == true,
                             copy.at("duplex") == true});
  }
  report.graph_launches = number(document, "graph_launch_count");
  report.module_loads = number(document, "module_load_count");
  report.was_timed = document.at("timed");
  return report;
}

}  // namespace kernelcraft
