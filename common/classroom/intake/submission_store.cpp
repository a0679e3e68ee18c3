#include "classroom/intake/submission_store.hpp"

#include <algorithm>
#include <set>

#include "classroom/intake/names.hpp"
#include "classroom/stored_json.hpp"
#include "judge/compile/own_files.hpp"

namespace kernelcraft {
namespace {

using std::chrono::local_seconds;

constexpr const char* kTextName = "text";

fs::path folder_in(const fs::path& out) { return out / "submissions"; }

std::vector<fs::path> records_in(const fs::path& out) {
  std::vector<fs::path> records;
  std::error_code none_yet;
  for (const auto& entry : fs::directory_iterator(folder_in(out), none_yet)) {
    if (entry.path().extension() == ".json") records.push_back(entry);
  }
  std::ranges::sort(records);
  return records;
}

// What makes it this submission. The rest of a record may change when it is seen again.
Json identity_of(const Submission& submission, const fs::path& out) {
  Json files = Json::array();
  for (const Item& item : submission.items) {
    std::string text;
    if (!item.content.empty()) {
      text = folder_with(folder_in(out) / "texts", {{kTextName, read_source(item.content)}})
                 .filename();
    }
    files.push_back({{"path", item.path},
                     {"text", text},
                     {"refusal", item.refusal},
                     {"attachment", item.attachment}});
  }
  const Student& sender = submission.sender;
  const Arrival& arrival = submission.arrival;
  return {{"key", sender.key},
          {"name", sender.name},
          {"canvas_id", sender.canvas_id},
          {"moodle_id", sender.moodle_id},
          {"brightspace_id", sender.brightspace_id},
          {"stray", submission.is_stray},
          {"attachment", arrival.attachment},
          {"time", arrival.time ? Json(arrival.time->time_since_epoch().count()) : Json()},
          {"from_old_folder", arrival.is_from_old_folder},
          {"was_adjusted", arrival.was_adjusted},
          {"files", files}};
}

Submission submission_from(const Json& json, const fs::path& out) {
  Submission submission{.sender = {json.at("key"), json.at("name"), json.at("canvas_id"),
                                   json.at("moodle_id"), json.at("brightspace_id")},
                        .items = {},
                        .arrival = {.attachment = json.at("attachment"),
                                    .saved = json.at("saved"),
                                    .is_marked_late = json.at("marked_late"),
                                    .is_from_old_folder = json.at("from_old_folder"),
                                    .was_adjusted = json.at("was_adjusted")},
                        .is_stray = json.at("stray")};
  Arrival& arrival = submission.arrival;
  if (!json.at("time").is_null())
    arrival.time = local_seconds(std::chrono::seconds(json.at("time").get<long>()));
  if (!json.at("days_late").is_null()) arrival.days_late = json.at("days_late");
  for (const Json& file : json.at("files")) {
    const std::string text = file.at("text");
    submission.items.push_back(
        {.path = file.at("path"),
         .content = text.empty() ? fs::path() : folder_in(out) / "texts" / text / kTextName,
         .refusal = file.at("refusal"),
         .attachment = file.at("attachment"),
         .saved = json.at("files_saved").at(submission.items.size())});
  }
  return submission;
}

// The same files at the same time, whatever they are called.
std::string content_of(const Json& record) {
  std::set<std::string> texts;
  for (const Json& file : record.at("files")) texts.insert(file.at("text"));
  return json_text({record.at("saved"), record.at("source"), texts});
}

// An instructor renames a submission that fitted no student, and grades the same folder again.
void forget_renamed(const fs::path& out, const std::set<fs::path>& present,
                    const std::set<std::string>& new_contents) {
  if (new_contents.empty()) return;
  for (const fs::path& file : records_in(out)) {
    const auto is_renamed = [&](const Json& record) {
      return record.value("canvas_id", "").empty() && record.value("moodle_id", "").empty() &&
             record.at("time").is_null() && new_contents.contains(content_of(record));
    };
    if (!present.contains(file) && load_json(file, is_renamed)) fs::remove(file);
  }
}

}  // namespace

fs::path folder_with(const fs::path& parent, const std::map<fs::path, std::string>& files) {
  std::string all;
  for (const auto& [path, text] : files)
    all += fmt::format("{}\n{}\n{}", path.string(), text.size(), text);
  // A digest can be made to collide, so the files are compared too.
  for (std::string name = digest(all);; name += "+") {
    const auto is_there = [&](const auto& file) {
      const fs::path path = parent / name / file.first;
      if (!fs::exists(path)) write_file(path, file.second, IfExists::keep);
      return read_file(path) == file.second;
    };
    if (std::ranges::all_of(files, is_there)) return parent / name;
  }
}

void store_submissions(const fs::path& out, const fs::path& source, std::vector<Submission> batch) {
  std::set<fs::path> present;
  std::set<std::string> new_contents;
  for (Submission& submission : batch) {
    Json record = identity_of(submission, out);
    const fs::path file = folder_in(out) / fmt::format("{}.{}.json", submission.sender.key,
                                                       digest(json_text(record)));
    const bool is_new = !fs::exists(file);
    Arrival& arrival = submission.arrival;
    if (!is_new) {
      // The later download has the platform's later word, as after an extension.
      const Arrival before =
          load_json(file, [&](const Json& json) { return submission_from(json, out); }).arrival;
      if (before.saved > arrival.saved) arrival.is_marked_late = before.is_marked_late;
      if (before.saved == arrival.saved) arrival.is_marked_late &= before.is_marked_late;
      arrival.saved = std::max(arrival.saved, before.saved);
      // A worksheet that says it was later than another did speaks of a newer submission.
      if (before.days_late)
        arrival.days_late =
            std::min(*before.days_late, arrival.days_late.value_or(*before.days_late));
    }
    record["source"] = source;
    record["saved"] = arrival.saved;
    record["marked_late"] = arrival.is_marked_late;
    record["days_late"] = arrival.days_late ? Json(*arrival.days_late) : Json();
    record["files_saved"] = Json::array();
    for (const Item& item : submission.items) record["files_saved"].push_back(item.saved);
    store_json(file, record);
    present.insert(file);
    if (is_new && !submission.items.empty()) new_contents.insert(content_of(record));
  }
  forget_renamed(out, present, new_contents);
}

std::vector<Submission> load_submissions(const fs::path& out) {
  std::vector<Submission> all;
  for (const fs::path& file : records_in(out))
    all.push_back(load_json(file, [&](const Json& json) { return submission_from(json, out); }));
  std::ranges::stable_sort(all, {}, [](const Submission& each) { return each.sender.name; });
  return all;
}

}  // namespace kernelcraft
