#include "classroom/intake/intake.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "classroom/intake/submission_store.hpp"

namespace kernelcraft {
namespace {

Mark mark_for(const std::string& id, const std::optional<ChosenFile>& chosen, const fs::path& out) {
  Mark mark{id};
  if (!chosen) {
    mark.note = fmt::format("No file is called {}.cu or defines the exercise's function.", id);
    return mark;
  }
  mark.state = Mark::State::rerun;
  mark.submitted_as = chosen->submitted_as;
  mark.note = chosen->why;
  mark.is_guess = chosen->is_guess;
  if (chosen->is_doubtful) mark.for_review.push_back(chosen->why);
  mark.answer = keep_answer(out, id, chosen->text, chosen->own_files);
  return mark;
}

}  // namespace

Submissions take_in(const AnswerFinder& finder, const Assignment& assignment,
                    const fs::path& source, bool is_one_submission, const fs::path& staging,
                    const fs::path& out) {
  return sort_out(take_inventory(source, is_one_submission, staging, out), source,
                  is_one_submission, assignment, finder);
}

std::vector<HandIn> attempts_in(const fs::path& out, const AnswerFinder& finder,
                                const Assignment& assignment) {
  std::vector<HandIn> attempts;
  for (const Submission& submission : load_submissions(out)) {
    HandIn attempt{submission.sender, {}, submission.arrival};
    attempt.is_stray = submission.is_stray;
    std::set<std::string> included;  // the texts of the answers' own headers
    for (const AssignedExercise& each : assignment.exercises) {
      const std::optional<ChosenFile> chosen = finder.choose(submission.items, each.exercise.id);
      attempt.marks.push_back(mark_for(each.exercise.id, chosen, out));
      if (!chosen) continue;
      for (const auto& [name, text] : chosen->own_files) included.insert(text);
    }
    for (const Item& item : submission.items) {
      const std::string path = join(item.path, "/");
      if (!item.refusal.empty()) attempt.refusals.push_back(item.refusal);
      const bool is_taken = std::ranges::count(attempt.marks, path, &Mark::submitted_as) > 0 ||
                            (!item.content.empty() && included.contains(read_source(item.content)));
      if (!is_taken && finder.is_unaccounted(item)) attempt.unread.push_back(path);
    }
    attempts.push_back(std::move(attempt));
  }
  return attempts;
}

fs::path keep_answer(const fs::path& out, const std::string& id, const std::string& text,
                     OwnFiles own_files) {
  // The verdict's name is taken, and no file can also be a folder.
  std::erase_if(own_files, [&](const auto& file) {
    return *file.first.begin() == id + ".json" || *file.first.begin() == id + ".cu";
  });
  own_files[id + ".cu"] = text;
  return folder_with(out / "answers", own_files) / (id + ".cu");
}

}  // namespace kernelcraft
