#include "classroom/scoring/lateness.hpp"

#include <algorithm>
#include <limits>

namespace kernelcraft::returns {
namespace {

// A platform's own record is the better witness, but it cannot be set beside another's, or beside
// the time of a file.
enum class Witness { attachment, time, download, file };

Witness witness_of(const HandIn& attempt) {
  if (attempt.arrival.attachment > 0) return Witness::attachment;
  if (attempt.arrival.time) return Witness::time;
  return attempt.sender.moodle_id.empty() ? Witness::file : Witness::download;
}

long rank_of(const HandIn& attempt, const std::vector<const HandIn*>& all) {
  const Arrival& arrival = attempt.arrival;
  if (arrival.is_from_old_folder) return std::numeric_limits<long>::min();
  const Witness witness = witness_of(attempt);
  const auto has_another_witness = [&](const HandIn* other) {
    return !other->arrival.is_from_old_folder && witness_of(*other) != witness;
  };
  if (std::ranges::any_of(all, has_another_witness)) return 0;
  if (witness == Witness::attachment) return arrival.attachment;
  return arrival.time ? arrival.time->time_since_epoch().count() : arrival.saved;
}

std::optional<double> days_late_of(const HandIn& attempt, const Member& member,
                                   const Assignment& assignment) {
  const Arrival& arrival = attempt.arrival;
  if (arrival.days_late) return arrival.days_late;
  if (arrival.time) {
    if (!assignment.due) return std::nullopt;
    const auto days = std::chrono::ceil<std::chrono::days>(*arrival.time - assignment.due->time);
    return std::max<double>(0, static_cast<double>(days.count()));
  }
  if (!attempt.sender.moodle_id.empty() && !arrival.is_from_old_folder) {
    // A worksheet that came with an earlier download does not know of this one.
    const auto was_noted = [](const HandIn* other) { return other->arrival.days_late.has_value(); };
    const bool is_current = member.row != nullptr && member.row->has_submitted &&
                            std::ranges::none_of(member.attempts, was_noted);
    return is_current ? member.row->days_late : std::nullopt;
  }
  // Canvas says that work was late, but not by how much.
  return arrival.is_marked_late ? 1 : 0;
}

}  // namespace

std::vector<DatedAttempt> dated_attempts(const Member& member, const Assignment& assignment) {
  std::vector<DatedAttempt> dated;
  dated.reserve(member.attempts.size());
  for (const HandIn* attempt : member.attempts) {
    dated.push_back(
        {attempt, rank_of(*attempt, member.attempts), days_late_of(*attempt, member, assignment)});
  }
  std::ranges::stable_sort(dated, {}, &DatedAttempt::rank);
  // A submission that an old folder could not read has now been graded again.
  if (!dated.empty() && !dated.back().attempt->arrival.is_from_old_folder &&
      std::ranges::all_of(dated.front().attempt->marks,
                          [](const Mark& mark) { return mark.answer.empty(); })) {
    std::erase_if(
        dated, [](const DatedAttempt& each) { return each.attempt->arrival.is_from_old_folder; });
  }

  // The instructor's figure is about the latest attempt, and no earlier one was later than that.
  if (const std::optional<double> given = member.adjustment.days_late) {
    for (DatedAttempt& each : dated) {
      const bool is_latest = each.rank == dated.back().rank;
      each.days_late = is_latest ? *given : std::min(*given, each.days_late.value_or(*given));
    }
  }
  return dated;
}

}  // namespace kernelcraft::returns
