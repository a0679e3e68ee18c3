#include "classroom/scoring/counting.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "base/text.hpp"
#include "classroom/export/wording.hpp"
#include "classroom/scoring/lateness.hpp"

namespace kernelcraft::returns {
namespace {

using Attempts = std::span<const DatedAttempt>;

// So that an answer whose verdict is still open is not passed over for one that may be worse.
double potential(const Mark& mark) { return mark.score() + mark.waiting(); }

std::string days(double count) { return points_text(count) + (count == 1 ? " day" : " days"); }

// The attempt whose answer to one exercise counts, or null.
const DatedAttempt* counted_for(std::size_t exercise, Attempts attempts, bool best_counts) {
  const DatedAttempt* counted = nullptr;
  for (const DatedAttempt& each : attempts) {
    const Mark& mark = each.attempt->marks[exercise];
    if (mark.answer.empty()) continue;
    if (counted != nullptr) {
      const Mark& before = counted->attempt->marks[exercise];
      const bool is_free_choice = best_counts || each.rank == counted->rank;
      // The same answer again, as in a later download, is no new attempt at this exercise.
      const bool is_same =
          mark.answer == before.answer && !counted->attempt->arrival.is_from_old_folder;
      if (is_same || (is_free_choice && potential(mark) <= potential(before))) continue;
    }
    counted = &each;
  }
  return counted;
}

class Counter {
 public:
  Counter(const Gradebook& book, const Member& member, const Adjustments& adjustments)
      : book_(book),
        member_(member),
        entry_(member.adjustment),
        adjustments_(adjustments),
        attempts_(dated_attempts(member, book.assignment)) {}

  Grade count() const {
    // Under the rule of the best, a student may stop at any attempt, and so escape a penalty.
    std::optional<Grade> best;
    std::vector<Choice> choices;
    for (std::size_t size = attempts_.size();
         !best || (adjustments_.best_attempt_counts && size > 0); --size) {
      const Grade grade = grade_of(Attempts(attempts_).first(size));
      Choice& choice =
          choices.emplace_back(0, std::max(0.0, grade.days_late - entry_.extension_days));
      for (const Mark& mark : grade.marks) choice.points += mark.score();
      if (!best || grade.score() + grade.waiting() > best->score() + best->waiting()) best = grade;
      if (size == 0) break;
    }
    best->choices = choices;
    for (std::size_t i = 0; i < best->marks.size(); ++i)
      best->marks[i].doubt = doubt_about(best->marks[i], i);
    describe_attempts(*best);
    apply_entry(*best);
    return *best;
  }

 private:
  Grade grade_of(Attempts attempts) const {
    Grade grade{.student = member_.student, .marks = {}, .not_enrolled = member_.not_enrolled};
    for (const AssignedExercise& assigned : book_.assignment.exercises) {
      const std::size_t i = grade.marks.size();
      const DatedAttempt* counted = counted_for(i, attempts, adjustments_.best_attempt_counts);
      Mark& mark =
          grade.marks.emplace_back(counted != nullptr  ? counted->attempt->marks[i]
                                   : !attempts.empty() ? attempts.back().attempt->marks[i]
                                                       : Mark{.exercise = assigned.exercise.id,
                                                              .possible = assigned.points});
      if (entry_.exercise_scores.contains(mark.exercise))
        mark.overridden = entry_.exercise_scores.at(mark.exercise);
      if (counted == nullptr) continue;
      mark.attempt = counted->attempt;
      grade.days_late = std::max(grade.days_late, counted->days_late.value_or(0));
      if (!counted->days_late && book_.penalty_per_day > 0) {
        grade.doubt =
            counted->attempt->arrival.time
                ? "Lateness has a price, but the assignment has no due time. Add due to it."
                : "Nothing says how late this is. Grade it with the worksheet of the same "
                  "download, in English, or set days_late.";
      }
    }
    grade.days_late = attempts.size() == attempts_.size()
                          ? entry_.days_late.value_or(grade.days_late)
                          : grade.days_late;
    grade.penalty = std::max(0.0, grade.days_late - entry_.extension_days) * book_.penalty_per_day;
    return grade;
  }

  // The one rule for zeros: nothing that is unread or unmatched may be this student's answer.
  std::string doubt_about(const Mark& mark, std::size_t exercise) const {
    const bool is_missing = mark.state == Mark::State::missing;
    const bool could_do_better = mark.score() < mark.possible.total() - mark.possible.gold;
    for (const DatedAttempt& each : attempts_) {
      const HandIn& attempt = *each.attempt;
      const bool is_last_word = each.rank == attempts_.back().rank;
      const bool may_replace =
          is_last_word && (could_do_better || attempt.marks[exercise].answer.empty());
      if (!attempt.refusals.empty() && (is_missing || may_replace)) return attempt.refusals.front();
      if (is_missing && !attempt.unread.empty())
        return fmt::format("The answer may be in {}, which was not read as one.",
                           attempt.unread.front());
    }
    const Check* failure = mark.result ? mark.result->first_failure() : nullptr;
    if (mark.is_guess && failure != nullptr && failure->kind == Kind::build) {
      return fmt::format("{} was taken for the answer, but does not compile as it stands.",
                         mark.submitted_as);
    }
    if (!is_missing) return "";
    for (const auto& [attempt, problem] : member_.unclaimed) {
      if (attempt->marks[exercise].answer.empty() && attempt->refusals.empty() &&
          attempt->unread.empty())
        continue;
      return fmt::format("The submission \"{}\" may be this student's. {}", attempt->sender.name,
                         problem);
    }
    if (attempts_.empty() && member_.row != nullptr && member_.row->has_submitted)
      return "The worksheet shows a submission, but no download that was graded has it.";
    return "";
  }

  void describe_attempts(Grade& grade) const {
    for (const DatedAttempt& each : attempts_) {
      const HandIn& attempt = *each.attempt;
      std::vector<std::string> parts;
      for (std::size_t i = 0; i < attempt.marks.size(); ++i) {
        const Mark& mark = attempt.marks[i];
        if (mark.answer.empty()) continue;
        parts.push_back(fmt::format("{} {}{}", mark.exercise, score_text(mark),
                                    mark.answer == grade.marks[i].answer ? " (counts)" : ""));
      }
      if (each.days_late > 0.0) parts.push_back("late by " + days(*each.days_late));
      if (attempts_.size() > 1)
        grade.attempts.push_back(parts.empty() ? "no answer" : join(parts, "; "));
      grade.for_review.insert(grade.for_review.end(), attempt.refusals.begin(),
                              attempt.refusals.end());
      grade.unopened.insert(grade.unopened.end(), attempt.refusals.begin(), attempt.refusals.end());
      for (const std::string& path : attempt.unread)
        grade.unopened.push_back(path + " was not read as an answer.");
      if (attempt.arrival.was_adjusted && adjustments_.file.empty())
        grade.doubt =
            "This folder was graded with adjustments, which it did not keep. Give them once more.";
    }
    if (member_.row != nullptr && member_.row->has_submitted && !attempts_.empty() &&
        attempts_.back().attempt->arrival.days_late &&
        member_.row->days_late > attempts_.back().attempt->arrival.days_late) {
      grade.for_review.emplace_back(
          "The worksheet shows a later submission than any that was graded. Download it.");
    }
    const auto is_tie = [](const DatedAttempt& a, const DatedAttempt& b) {
      return a.rank == b.rank;
    };
    if (!adjustments_.best_attempt_counts &&
        std::ranges::adjacent_find(attempts_, is_tie) != attempts_.end())
      grade.for_review.emplace_back(
          "Nothing tells which of two submissions is the later, so the better answers count.");
  }

  void apply_entry(Grade& grade) const {
    std::vector<std::string> notes;
    grade.is_excused = entry_.is_excused;
    grade.overridden = entry_.score;
    if (entry_.is_excused || entry_.score) {
      grade.penalty = 0;
      notes.emplace_back(entry_.score ? "The instructor has set this score."
                                      : "You are excused from this assignment.");
    } else if (grade.days_late > 0) {
      notes.push_back(fmt::format(
          "Late by {}{}{}.", days(grade.days_late),
          entry_.extension_days > 0 ? ", with an extension of " + days(entry_.extension_days) : "",
          grade.penalty > 0 ? ", for a penalty of " + points_text(grade.penalty) : ""));
    }
    if (!entry_.note.empty()) notes.push_back(entry_.note);
    grade.note = join(notes, "\n");
  }

  const Gradebook& book_;
  const Member& member_;
  const Adjustment& entry_;
  const Adjustments& adjustments_;
  std::vector<DatedAttempt> attempts_;
};

// A batch of late work says nothing about those who were on time.
bool has_only_late_work(const Enrolment& enrolment) {
  bool has_work = false;
  for (const Member& member : enrolment.members) {
    for (const HandIn* attempt : member.attempts) {
      if (!attempt->arrival.is_marked_late) return false;
      has_work = true;
    }
  }
  return has_work;
}

}  // namespace

Gradebook count_attempts(const Assignment& assignment, const Enrolment& enrolment,
                         const Adjustments& adjustments) {
  Gradebook book{assignment, {}, assignment.possible() * adjustments.percent_per_day / 100};
  const bool is_only_late = has_only_late_work(enrolment);
  const bool is_empty = std::ranges::all_of(enrolment.members, [](const Member& each) {
    return each.attempts.empty() || !each.not_enrolled.empty();
  });
  for (const Member& member : enrolment.members) {
    Grade& grade = book.grades.emplace_back(Counter(book, member, adjustments).count());
    if (!member.attempts.empty() || grade.is_held()) continue;
    if (is_only_late)
      grade.doubt =
          "Only late work has been graded in this folder. Grade the whole download into it too.";
    if (is_empty)
      grade.doubt = "Nothing that was graded is any student's. Is it the right download?";
  }
  for (const std::string& stray : enrolment.strays)
    book.notices.push_back(fmt::format("{} belongs to no student.", stray));
  return book;
}

}  // namespace kernelcraft::returns
