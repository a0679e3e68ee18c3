#include "classroom/commands/old_folder.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "classroom/intake/names.hpp"
#include "classroom/intake/submission_store.hpp"
#include "classroom/roster/table.hpp"
#include "classroom/scoring/standings.hpp"

namespace kernelcraft::returns {
namespace {

// The columns of grades.csv.
enum Column { kName, kScore, kMaximum, kPending, kPenalty, kStatus, kReview, kKey, kFirstExercise };

std::vector<Row> rows_of(const fs::path& file) {
  if (!fs::exists(file)) return {};
  return parse_table("sep=,\n" + normalize_text(read_file(file)), file);
}

std::map<std::string, Exported> exported_from(const fs::path& out, const Roster& roster) {
  std::map<std::string, Exported> exported;
  for (const Row& row : rows_of(out / "canvas-import.csv")) {
    const std::optional<double> grade = number_in(row.cells.back());
    if (grade && row.cells.size() > 2 && !row.cells[1].empty())
      exported["canvas " + row.cells[1]].grades = {*grade};
  }
  // The grade follows the identifier, and the name where there is one.
  for (const Row& row : rows_of(out / "moodle-import.csv")) {
    const auto grade = std::ranges::find_if(
        row.cells, [](const std::string& cell) { return number_in(cell).has_value(); });
    const std::string& first = row.cells.front();
    if (grade != row.cells.end())
      exported["moodle " + first.substr(first.find_last_not_of("0123456789") + 1)].grades = {
          *number_in(*grade)};
  }
  for (const Enrolled& student : roster.students) {
    if (!student.canvas_id.empty()) exported.try_emplace("canvas " + student.canvas_id);
    if (!student.moodle_id.empty()) exported.try_emplace("moodle " + student.moodle_id);
  }
  return exported;
}

// A key ends in a digest of the sender's account, so the accounts that we know of can be tried.
Student sender_with(const std::string& key, const std::string& name,
                    const std::map<std::string, Exported>& accounts) {
  Student sender{key, name};
  for (const auto& [account, grades] : accounts) {
    if (key_for(name, account) != key) continue;
    (account.starts_with("canvas") ? sender.canvas_id : sender.moodle_id) =
        account.substr(account.find(' ') + 1);
  }
  return sender;
}

Submission submission_in(const fs::path& out, const Student& sender) {
  Submission submission{.sender = sender, .items = {}, .arrival = {.is_from_old_folder = true}};
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(out / "results" / sender.key, none)) {
    if (entry.path().extension() == ".cu")
      submission.items.push_back({{entry.path().filename()}, false, entry});
  }
  std::ranges::sort(submission.items, {}, &Item::path);
  const fs::path feedback = out / "students" / sender.key / "feedback.html";
  const std::string page = fs::exists(feedback) ? read_file(feedback) : "";
  submission.arrival.is_marked_late = contains(page, "Late by ");
  submission.arrival.was_adjusted =
      contains(page, "Late by ") || contains(page, "The instructor has set this score.");
  return submission;
}

}  // namespace

bool upgrade_old_folder(const fs::path& out, const Assignment& assignment, const Roster& roster) {
  const bool has_old_files = fs::exists(out / "results") || fs::exists(out / "grades.csv");
  // The standings are written last, so an upgrade that was killed starts again.
  if (!has_old_files || load_standings(out)) return false;
  fs::create_directories(out / "before-upgrade");
  for (const char* name :
       {"results", "students", "grades.csv", "canvas-import.csv", "moodle-import.csv"}) {
    if (fs::exists(out / name))
      fs::copy(out / name, out / "before-upgrade" / name,
               fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  }

  ClassStandings standings{assignment.title, {}, assignment.possible(),     0,
                           std::nullopt,     {}, exported_from(out, roster)};
  std::map<std::string, Submission> by_key;
  const std::vector<Row> rows = rows_of(out / "grades.csv");
  for (std::size_t i = 1; i < rows.size() && rows[i].cells.size() > kFirstExercise; ++i) {
    const std::vector<std::string>& cells = rows[i].cells;
    standings.exercises.assign(rows[0].cells.begin() + kFirstExercise, rows[0].cells.end());
    const Student sender = sender_with(cells[kKey], cells[kName], standings.exported);
    standings.students.push_back({sender, cells[kStatus], number_in(cells[kScore]), {}});
    Submission submission = submission_in(out, sender);
    // A row that only the roster made has a key that comes from its name alone, and perhaps a
    // number.
    const std::string stem = student_called(cells[kName]).key;
    const bool is_rosters_key =
        cells[kKey].starts_with(stem) && cells[kKey].size() <= stem.size() + 3;
    const bool sent_something = cells[kStatus] != "missing" || !is_rosters_key;
    if (submission.items.empty() && !sent_something) continue;
    if (submission.items.empty()) {
      submission.items.push_back({.path = {"unread"},
                                  .refusal = "An earlier Kernelcraft found no answer in what was "
                                             "handed in. Grade that download again."});
    }
    by_key.emplace(sender.key, submission);
  }
  // A later batch took its predecessors out of the reports, but left their answers.
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(out / "results", none)) {
    const std::string key = entry.path().filename();
    by_key.try_emplace(key, submission_in(out, sender_with(key, key.substr(0, key.find('.')),
                                                           standings.exported)));
  }

  std::vector<Submission> batch;
  batch.reserve(by_key.size());
  for (auto& [key, submission] : by_key) batch.push_back(std::move(submission));
  store_submissions(out, out / "before-upgrade", batch);
  store_standings(out, standings);
  return true;
}

}  // namespace kernelcraft::returns
