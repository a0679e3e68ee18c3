#include <nlohmann/json.hpp>

#include "ptx/text.hpp"
#include "sim/report/report.hpp"

namespace sim {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(Dim3 value) { return Json::array({value.x, value.y, value.z}); }

void put_site(Json& into, const Site& site) {
  into["file"] = site.file;
  into["line"] = site.line;
}

void put_witness(Json& into, const Witness& witness, const Site& site) {
  put_site(into, site);
  into["kernel"] = witness.kernel;
  into["block"] = to_json(witness.block);
  into["thread"] = to_json(witness.thread);
}

Json to_json(const Sample& sample) {
  Json addresses(kWarpSize, nullptr);
  for (const int lane : Lanes{sample.lanes}) addresses[lane] = sample.addresses[lane];
  return {{"bytes", sample.bytes},
          {"lanes_together", sample.lanes_together},
          {"cost", sample.cost},
          {"addresses", addresses}};
}

void put_counters(Json& into, const Counters& counters) {
  for (const auto& [name, value] : kernelcraft::kCounters) into[name] = counters.*value;
  const Sample* costliest = counters.costliest.data();
  for (const auto& [name, unit, value] : kernelcraft::kTrafficCounters) {
    const Traffic& traffic = counters.*value;
    into[text(name, "_requests")] = traffic.requests;
    into[text(name, "_", unit)] = traffic.cost;
    into[text(name, "_ideal_", unit)] = traffic.ideal_cost;
    if (costliest->cost > 0) into[text(name, "_costliest")] = to_json(*costliest);
    ++costliest;
  }
}

Json to_json(const LaunchRecord& launch) {
  Json entry;
  entry["kernel"] = launch.kernel;
  entry["grid"] = to_json(launch.grid);
  entry["block"] = to_json(launch.block);
  entry["cluster"] = to_json(launch.cluster);
  entry["shared_bytes"] = launch.shared_bytes;
  entry["registers"] = launch.registers;
  entry["stack_bytes"] = launch.stack_bytes;
  entry["stream"] = launch.stream;
  entry["from_device"] = launch.from_device;
  entry["from_graph"] = launch.from_graph;
  entry["communication"] =
      std::array{"none", "atomics", "handshakes"}[static_cast<u8>(launch.communication)];
  return entry;
}

Json to_json(const CopyRecord& copy) {
  Json entry;
  entry["direction"] = copy.direction;
  entry["bytes"] = copy.bytes;
  entry["stream"] = copy.stream;
  entry["pinned"] = copy.pinned;
  entry["async"] = copy.asynchronous;
  entry["duplex"] = copy.duplex;
  return entry;
}

}  // namespace

std::string Report::json() const {
  Json root;
  for (const char* list : {"findings", "notes", "unsupported", "launches", "copies", "lines"}) {
    root[list] = Json::array();
  }
  std::vector<Finding> findings = unsupported_.empty() ? provisional_ : std::vector<Finding>();
  findings.insert(findings.end(), findings_.begin(), findings_.end());
  for (const Finding& finding : findings) {
    Json& entry = root["findings"].emplace_back();
    entry["kind"] = name_of(finding.kind);
    entry["message"] = finding.message;
    entry["cure"] = finding.cure;
    if (finding.schedule) entry["schedule"] = finding.schedule;
    put_witness(entry, finding.where, sites_[finding.where.site]);
    if (finding.other) put_witness(entry["other"], *finding.other, sites_[finding.other->site]);
  }
  for (const auto& [site, message] : notes_) {
    Json& entry = root["notes"].emplace_back();
    entry["message"] = message;
    put_site(entry, sites_[site]);
  }
  for (const auto& [what, site] : unsupported_) {
    Json& entry = root["unsupported"].emplace_back();
    entry["what"] = what;
    put_site(entry, sites_[site]);
  }
  for (const LaunchRecord& launch : launches_) root["launches"].push_back(to_json(launch));
  for (const CopyRecord& copy : copies_) root["copies"].push_back(to_json(copy));
  for (const auto& [key, counters] : lines_) {
    if (counters.instructions == 0) continue;
    Json& entry = root["lines"].emplace_back();
    put_site(entry, sites_[key.first]);
    entry["kernel"] = key.second;
    put_counters(entry, counters);
  }
  if (last_failure) {
    root["last_failure"]["message"] = last_failure->message;
    put_site(root["last_failure"], sites_[last_failure->site]);
  }
  root["launch_count"] = launch_count_;
  root["copy_count"] = copy_count_;
  root["graph_launch_count"] = graph_launch_count_;
  root["module_load_count"] = module_load_count_;
  root["timed"] = timed_;
  return root.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace sim
