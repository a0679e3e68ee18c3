#include "classroom/intake/submissions.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <set>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "classroom/intake/archive.hpp"
#include "classroom/intake/names.hpp"

namespace kernelcraft {
namespace {

std::string without_suffix(const std::string& name) {
  if (is_notebook_name(name)) return name.substr(0, name.rfind('.'));
  return name.substr(0, name.size() - archive_suffix_length(name));
}

bool is_container(const Item& item) { return item.is_folder || item.path.size() > 1; }

std::optional<LmsName> lms_name_of(const Item& item) {
  const std::string& top = item.path.front();
  return lms_name(top, is_container(item) && without_suffix(top) == top);
}

class Sorter {
 public:
  Sorter(const Assignment& assignment, const AnswerFinder& finder)
      : assignment_(assignment), finder_(finder) {}

  // Names that say nothing about whose folder it is.
  bool is_generic(const std::string& name) const {
    static const std::set<std::string> kGeneric{
        "workspace",  "backups",     "src",      "code",      "answers",
        "submission", "kernelcraft", "chapters", "solutions", "common",
        "tests",      "tools",       "docs",     "deps",      "build"};
    const std::string lower = lower_case(without_suffix(name));
    return kGeneric.contains(lower) || finder_.is_exercise(lower);
  }

  Submissions from_lms(const std::vector<Item>& items) const {
    Submissions found;
    // Some platforms give every attempt, each with its time.
    std::map<std::pair<std::string, std::optional<std::chrono::local_seconds>>, Submission>
        attempts;
    std::vector<Item> strays;
    for (Item item : items) {
      const std::optional<LmsName> name = lms_name_of(item);
      if (!name) {
        strays.push_back(item);
        continue;
      }
      found.layout = fmt::format("a {} download", name->platform);
      Submission& submission = attempts[{name->student.key, name->arrival.time}];
      submission.sender = name->student;
      Arrival& arrival = submission.arrival;
      arrival.time = name->arrival.time;
      arrival.attachment = std::max(arrival.attachment, name->arrival.attachment);
      arrival.is_marked_late |= name->arrival.is_marked_late;
      item.path.front() = name->rest;
      item.attachment = name->arrival.attachment;
      // Blackboard's receipt has no name of its own, and holds what the student typed or pasted.
      if (name->rest.empty() && !is_container(item)) item.path.emplace_back("the typed text");
      if (name->rest.empty()) item.path.erase(item.path.begin());
      if (!item.path.empty()) submission.items.push_back(std::move(item));
    }
    for (auto& [key, submission] : attempts) found.all.push_back(std::move(submission));
    // What an instructor adds to a download, such as a file that came by mail.
    std::ranges::move(by_owner(strays), std::back_inserter(found.all));
    return found;
  }

  Submissions from_folders(const std::vector<Item>& items) const {
    return {"a folder of submissions", by_owner(items)};
  }

  // Nobody answers one exercise twice in two folders as readily as two students do.
  bool has_rival_answers(const Submissions& found) const {
    return std::ranges::any_of(assignment_.exercises, [&](const AssignedExercise& each) {
      int answers = 0;
      for (const Submission& submission : found.all) {
        if (submission.is_stray || is_generic(submission.sender.name)) continue;
        if (finder_.choose(submission.items, each.exercise.id) && ++answers > 1) return true;
      }
      return false;
    });
  }

  bool has_several_folders(const std::vector<Item>& items) const {
    std::set<std::string> folders;
    bool has_loose_answer = false;
    for (const Item& item : items) {
      if (is_container(item) && !is_generic(item.path.front())) folders.insert(item.path.front());
      const std::optional<SourceName> name = source_name(item.path.front());
      has_loose_answer |= !is_container(item) && name && finder_.is_exercise(name->stem);
    }
    return folders.size() > 1 && !has_loose_answer;
  }

 private:
  // Each folder or archive is a student's, and so is each file with a name of its own.
  std::vector<Submission> by_owner(const std::vector<Item>& items) const {
    std::map<std::string, Submission> by_name;
    for (const Item& item : items) {
      const std::string& top = item.path.front();
      std::string owner =
          is_container(item) || !item.refusal.empty() ? without_suffix(top) : owner_of_file(item);
      const bool is_stray = owner.empty();
      if (is_stray && is_harmless_name(top)) continue;
      if (is_stray) owner = top;
      Submission& submission = by_name[owner];
      submission.sender = student_called(owner);
      submission.is_stray = is_stray;
      Item& inner = submission.items.emplace_back(item);
      if (inner.path.size() > 1) inner.path.erase(inner.path.begin());
    }
    std::vector<Submission> all;
    all.reserve(by_name.size());
    for (auto& [name, submission] : by_name) all.push_back(std::move(submission));
    return all;
  }

  // "alice_transpose.cu" and "alice.cu" are Alice's. "transpose.cu" is nobody's.
  std::string owner_of_file(const Item& item) const {
    const std::string& file = item.path.front();
    const std::size_t suffix = lower_case(file).rfind(".cu");
    if (!source_name(file) || suffix == std::string::npos) return "";
    if (finder_.is_exercise(source_name(file)->stem)) return "";
    std::string owner = file.substr(0, suffix);
    for (const AssignedExercise& each : assignment_.exercises) {
      const std::regex id("[-_ ]*" + replace_all(each.exercise.id, "-", "[-_ ]?") + "[-_ ]*",
                          std::regex::icase);
      owner = std::regex_replace(owner, id, " ");
    }
    return std::string(trim(owner));
  }

  const Assignment& assignment_;
  const AnswerFinder& finder_;
};

// Takes off a folder that holds everything, and returns its name.
std::optional<std::string> unwrap(std::vector<Item>& items) {
  if (items.empty()) return std::nullopt;
  const std::string top = items.front().path.front();
  const auto is_inside = [&](const Item& item) {
    return item.path.front() == top && is_container(item) &&
           (item.refusal.empty() || item.path.size() > 1);
  };
  if (!std::ranges::all_of(items, is_inside)) return std::nullopt;
  std::erase_if(items, [](const Item& item) { return item.path.size() == 1; });
  for (Item& item : items) item.path.erase(item.path.begin());
  return without_suffix(top);
}

std::string name_of_source(const fs::path& source) {
  const fs::path whole = fs::absolute(source).lexically_normal();
  const std::string name = whole.has_filename() ? whole.filename() : whole.parent_path().filename();
  return !fs::is_directory(source) && source_name(name) ? name.substr(0, name.find('.'))
                                                        : without_suffix(name);
}

// Most entries have a platform's names, and no id of Canvas's has two names, as a year would.
bool is_download(const std::vector<Item>& items) {
  std::map<std::string, bool> entries;
  std::map<std::string, std::string> names_by_id;
  for (const Item& item : items) {
    const std::optional<LmsName> name = lms_name_of(item);
    if (name || !is_harmless_name(item.path.front())) entries[item.path.front()] = name.has_value();
    if (!name || name->student.canvas_id.empty()) continue;
    const Student& student = name->student;
    if (names_by_id.emplace(student.canvas_id, student.name).first->second != student.name)
      return false;
  }
  const auto named = std::ranges::count_if(entries, [](const auto& each) { return each.second; });
  return named > 0 && 2 * named >= std::ssize(entries);
}

Submissions unsorted(std::vector<Item> items, const fs::path& source, bool is_one_submission,
                     const Sorter& sorter) {
  std::string name = name_of_source(source);
  // A folder with one folder in it is a class of one. An archive is named after its student.
  bool has_students_name = !fs::is_directory(source) && !sorter.is_generic(name);
  for (int depth = 0; !is_one_submission; ++depth) {
    if (is_download(items)) return sorter.from_lms(items);
    Submissions several = sorter.from_folders(items);
    if ((depth == 0 && sorter.has_several_folders(items)) || sorter.has_rival_answers(several)) {
      return several;
    }
    const std::optional<std::string> wrapper = unwrap(items);
    if (!wrapper) break;
    if (!has_students_name && !sorter.is_generic(*wrapper)) name = *wrapper;
    has_students_name |= name == *wrapper;
  }
  return {"one submission", {{student_called(name), std::move(items)}}};
}

}  // namespace

Submissions sort_out(std::vector<Item> items, const fs::path& source, bool is_one_submission,
                     const Assignment& assignment, const AnswerFinder& finder) {
  Submissions found = unsorted(std::move(items), source, is_one_submission, {assignment, finder});
  for (Submission& submission : found.all) {
    std::erase_if(submission.items, [](const Item& item) {
      return (item.is_folder && item.refusal.empty()) || is_courses_own(item);
    });
    for (const Item& item : submission.items)
      submission.arrival.saved = std::max(submission.arrival.saved, item.arrived);
  }
  return found;
}

}  // namespace kernelcraft
