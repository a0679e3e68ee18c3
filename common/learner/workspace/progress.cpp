#include "learner/workspace/progress.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/json.hpp"
#include "learner/workspace/stored_file.hpp"

namespace kernelcraft {
namespace {

constexpr int kProgressSchema = 1;
constexpr std::array<std::string_view, 3> kStateNames{"todo", "failed", "passed"};

FileLock lock_progress(const fs::path& file) {
  return FileLock(file.parent_path() / ".progress.lock");
}

Standing standing_in(const Json& entry) {
  const std::string state = entry.at("state");
  const auto* found = std::ranges::find(kStateNames, state);
  if (found == kStateNames.end()) throw std::domain_error("\"" + state + "\" is not a state");
  return {static_cast<State>(found - kStateNames.begin()), entry.at("gold"),
          std::max(0, entry.at("hints_shown").get<int>()), entry.value("checked_on_gpu", ""),
          entry.value("exercise_version", "")};
}

Standings standings_in(const Json& document) {
  Standings standings;
  for (const auto& [id, entry] : document.at("exercises").get_ref<const Json::object_t&>()) {
    standings[id] = standing_in(entry);
  }
  return standings;
}

}  // namespace

std::string_view name_of(State state) { return kStateNames.at(static_cast<std::size_t>(state)); }

void Standing::record(bool has_passed, bool has_gold, bool is_from_gpu, std::string_view source,
                      const std::string& version) {
  const std::string fingerprint = fmt::format("{:016x}", stable_hash(source));
  const bool is_new_failure = !has_passed && version != exercise_version;
  exercise_version = version;
  if (!is_from_gpu && fingerprint == checked_on_gpu && !is_new_failure) return;

  state = has_passed ? State::passed : State::failed;
  gold = has_gold;
  checked_on_gpu = is_from_gpu ? fingerprint : "";
}

Standings Progress::read_while_locked() const {
  Standings standings;
  const StoredFile file{file_, kProgressSchema, file_.parent_path() / "backups",
                        "Your answers are untouched: check each again to bring its state back."};
  file.read([&](const auto& document) { standings = standings_in(document); }, warn_);
  return standings;
}

Standings Progress::read() const {
  if (!fs::exists(file_)) return {};
  const FileLock lock = lock_progress(file_);
  return read_while_locked();
}

Standing Progress::update(const std::string& id,
                          const std::function<void(Standing&)>& change) const {
  const FileLock lock = lock_progress(file_);
  Standings standings = read_while_locked();
  change(standings[id]);

  Json document{{"schema", kProgressSchema}};
  for (const auto& [exercise, standing] : standings) {
    document["exercises"][exercise] = {{"state", name_of(standing.state)},
                                       {"gold", standing.gold},
                                       {"hints_shown", standing.hints_shown},
                                       {"checked_on_gpu", standing.checked_on_gpu},
                                       {"exercise_version", standing.exercise_version}};
  }
  write_file(file_, json_document(document));
  return standings[id];
}

}  // namespace kernelcraft
