#include "learner/workspace/attempts.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/markup.hpp"
#include "base/text.hpp"
#include "judge/compile/nvcc.hpp"
#include "learner/workspace/stored_file.hpp"
#include "model/json.hpp"
#include "model/stored_checks.hpp"

namespace kernelcraft {
namespace {

constexpr int kAttemptsSchema = 1;

fs::path file_in(const fs::path& folder, const std::string& id) { return folder / (id + ".json"); }

FileLock lock_attempts(const fs::path& folder) { return FileLock(folder / ".lock"); }

Json attempt_json(const Attempt& attempt) {
  Json json{{"time", attempt.time},     {"backend", name_of(attempt.backend)},
            {"device", attempt.device}, {"status", name_of(attempt.status)},
            {"gold", attempt.gold},     {"failure", attempt.failure}};
  if (attempt.speed) json["speed"] = speed_json(*attempt.speed);
  if (attempt.estimate) json["estimate"] = *attempt.estimate;
  if (!attempt.counted_problem.empty()) {
    json["counted_problem"] = attempt.counted_problem;
    json["counts"] = attempt.counts;
  }
  return json;
}

Attempt attempt_from(const Json& json) {
  Attempt attempt{json.at("time"),   backend_from(json.at("backend")),
                  json.at("device"), status_from(json.at("status")),
                  json.at("gold"),   json.at("failure")};
  if (json.contains("speed")) attempt.speed = speed_from(json.at("speed"));
  if (json.contains("estimate")) attempt.estimate = json.at("estimate").get<Estimate>();
  if (json.contains("counts")) {
    attempt.counted_problem = json.at("counted_problem");
    attempt.counts = json.at("counts").get<Counts>();
  }
  return attempt;
}

Json history_json(const History& history) {
  Json json{
      {"schema", kAttemptsSchema}, {"attempts", Json::array()}, {"vendor_times", Json::array()}};
  for (const Attempt& attempt : history.attempts) json["attempts"].push_back(attempt_json(attempt));
  for (const auto& [device, problem, ms] : history.vendor_times) {
    json["vendor_times"].push_back({{"device", device}, {"problem", problem}, {"ms", ms}});
  }
  json["source"] = history.source;
  json["checks"] = checks_json(history.checks);
  json["observation"] = history.observation;
  return json;
}

History history_from(const Json& json) {
  History history;
  for (const Json& each : json.at("attempts")) history.attempts.push_back(attempt_from(each));
  for (const Json& each : json.at("vendor_times")) {
    history.vendor_times.push_back({each.at("device"), each.at("problem"), each.at("ms")});
  }
  history.source = json.at("source");
  history.checks = checks_from(json.at("checks"));
  history.observation = json.at("observation").get<Observation>();
  return history;
}

}  // namespace

std::string source_as_shown(const fs::path& file) {
  if (!fs::is_regular_file(file) || fs::file_size(file) > kLargestSourceBytes) return "";
  return clean(normalize_text(read_file(file)));
}

void History::add(const Result& result, const std::string& checked_source, std::int64_t time) {
  const bool is_repeat =
      !attempts.empty() && source == checked_source && attempts.back().device == result.device;
  if (is_repeat) attempts.pop_back();

  Attempt attempt{time, result.backend, result.device, result.status(), result.earns_gold()};
  if (const Check* failure = result.first_failure()) {
    attempt.failure = fmt::format("{}: {}", name_of(failure->kind), failure->name);
  }
  if (const Speed* speed = result.speed()) attempt.speed = *speed;
  if (const Estimate* estimate = result.estimate()) attempt.estimate = *estimate;
  attempt.counted_problem = result.observation.problem;
  attempt.counts = total_of(result.observation.lines);
  attempts.push_back(std::move(attempt));

  source = checked_source;
  checks = result.checks;
  observation = result.observation;
}

void History::add(const VendorTime& measured) {
  std::erase_if(vendor_times, [&](const VendorTime& older) {
    return older.device == measured.device && older.problem == measured.problem;
  });
  vendor_times.push_back(measured);
}

const Attempt* History::last_timed() const {
  const auto found = std::find_if(attempts.rbegin(), attempts.rend(),
                                  [](const Attempt& each) { return each.speed.has_value(); });
  return found == attempts.rend() ? nullptr : &*found;
}

std::optional<double> History::vendor_ms(const Attempt& timed) const {
  for (const auto& [device, problem, ms] : vendor_times) {
    if (device == timed.device && problem == timed.speed->shape) return ms;
  }
  return std::nullopt;
}

History Attempts::read_while_locked(const std::string& id) const {
  History history;
  const StoredFile file{file_in(folder_, id), kAttemptsSchema, folder_.parent_path() / "backups",
                        "Your answer and your progress are untouched."};
  file.read([&](const Json& document) { history = history_from(document); }, warn_);
  return history;
}

History Attempts::read(const std::string& id) const {
  if (!fs::exists(file_in(folder_, id))) return {};
  const FileLock lock = lock_attempts(folder_);
  return read_while_locked(id);
}

void Attempts::update(const std::string& id, const std::function<void(History&)>& change) const {
  const FileLock lock = lock_attempts(folder_);
  History history = read_while_locked(id);
  change(history);
  write_file(file_in(folder_, id), json_line(history_json(history)) + "\n");
}

}  // namespace kernelcraft
