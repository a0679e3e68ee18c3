#include "classroom/roster/enrolment.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "classroom/intake/names.hpp"
#include "classroom/roster/ownership.hpp"

namespace kernelcraft::returns {
namespace {

std::vector<Student> students_on(const Roster& roster) {
  std::vector<Student> students;
  students.reserve(roster.students.size());
  for (const Enrolled& row : roster.students) {
    students.push_back({.key = "",
                        .name = row.name,
                        .canvas_id = row.canvas_id,
                        .moodle_id = row.moodle_id,
                        .id = row.id,
                        .section = row.section,
                        .team = row.team,
                        .labels = row.labels});
  }
  return students;
}

bool is_called(const HandIn& attempt, const std::vector<std::string>& labels) {
  return std::ranges::any_of(labels, [&](const std::string& label) {
    return label == attempt.sender.name || label == attempt.sender.key;
  });
}

// What tells senders apart on their platform. Empty for a folder or a file with a name of its own.
std::string account_of(const Student& sender) {
  if (!sender.canvas_id.empty()) return "canvas " + sender.canvas_id;
  if (!sender.brightspace_id.empty()) return "brightspace " + sender.brightspace_id;
  return sender.moodle_id.empty() ? "" : "moodle " + sender.key;
}

class Registrar {
 public:
  Registrar(const Assignment& assignment, const Roster& roster, const Adjustments& adjustments)
      : roster_(roster),
        adjustments_(adjustments),
        owners_(roster, students_on(roster), assignment) {
    for (Student& student : students_on(roster))
      members_.push_back({std::move(student), &roster.students[members_.size()]});
  }

  void take(const std::vector<HandIn>& attempts) {
    std::vector<std::pair<const HandIn*, Ownership>> found;
    for (const HandIn& attempt : attempts) {
      const auto claims = [&](const Adjustment& entry) {
        return is_called(attempt, entry.submissions);
      };
      const auto names = [&](const Team& team) {
        return folded(team.name) == folded(attempt.sender.name);
      };
      if (is_called(attempt, adjustments_.ignored) ||
          std::ranges::any_of(adjustments_.students, claims) ||
          std::ranges::any_of(adjustments_.teams, names)) {
        continue;
      }
      found.emplace_back(&attempt, attempt.is_stray
                                       ? Ownership{.may_be_anyones = true,
                                                   .problem = "Its name does not say whose it is."}
                                   : roster_.students.empty() ? Ownership{}
                                                              : owners_.of(attempt.sender));
    }
    disown_namesakes(found);
    for (const auto& [attempt, ownership] : found) hand_over(*attempt, ownership);
    follow_claims(attempts);
    share_within_teams(attempts);
    for (const auto& [attempt, ownership] : found) cast_doubt(*attempt, ownership);
  }

  Enrolment finish() && {
    give_keys();
    const StudentIndex index = index_of_members();
    for (const Adjustment& entry : adjustments_.students) {
      Adjustment& own = members_[index.only(entry.student, adjustments_.file)].adjustment;
      if (!own.student.empty()) {
        throw CourseError(
            printable(fmt::format("{}: \"{}\" has an entry already, as \"{}\". Merge the two.",
                                  adjustments_.file.string(), entry.student, own.student)));
      }
      own = entry;
    }
    std::ranges::sort(members_, {}, [](const Member& each) {
      return std::tie(each.student.name, each.student.id, each.student.key);
    });
    return {std::move(members_), std::move(strays_)};
  }

 private:
  StudentIndex index_of_members() const {
    std::vector<Student> students;
    students.reserve(members_.size());
    for (const Member& member : members_) students.push_back(member.student);
    return StudentIndex(students);
  }

  // Two accounts of one platform are two people, even if only one of them is on the roster.
  static void disown_namesakes(std::vector<std::pair<const HandIn*, Ownership>>& found) {
    std::map<std::pair<std::size_t, char>, std::set<std::string>> accounts;
    for (const auto& [attempt, ownership] : found) {
      const std::string account = account_of(attempt->sender);
      if (ownership.owners.size() == 1 && ownership.team.empty() && !account.empty())
        accounts[{*ownership.owners.begin(), account[0]}].insert(account);
    }
    for (auto& [attempt, ownership] : found) {
      const std::string account = account_of(attempt->sender);
      if (ownership.owners.size() != 1 || !ownership.team.empty() || account.empty()) continue;
      if (accounts[{*ownership.owners.begin(), account[0]}].size() == 1) continue;
      ownership = {.suspects = ownership.owners,
                   .problem = "Two accounts fit one student of the roster."};
    }
  }

  void add(Member& member, const HandIn& attempt, bool is_own) {
    if (std::ranges::count(member.attempts, &attempt) == 0) member.attempts.push_back(&attempt);
    if (!is_own) return;
    Student& student = member.student;
    const Student& sender = attempt.sender;
    student.aliases.insert(student.aliases.end(), {sender.name, sender.key});
    if (student.key.empty() || sender.key < student.key) student.key = sender.key;
    // The roster has the last word on its own platform's ids.
    if (roster_.source != Roster::Source::canvas && !sender.canvas_id.empty())
      student.canvas_id = sender.canvas_id;
    if (roster_.source != Roster::Source::moodle && !sender.moodle_id.empty())
      student.moodle_id = sender.moodle_id;
  }

  void hand_over(const HandIn& attempt, const Ownership& ownership) {
    for (const std::size_t owner : ownership.owners) {
      add(members_[owner], attempt, ownership.team.empty());
      if (!ownership.team.empty()) members_[owner].student.team = ownership.team;
    }
    if (attempt.is_stray) strays_.push_back(attempt.sender.name);
    if (!ownership.owners.empty() || attempt.is_stray) return;

    const std::string account = account_of(attempt.sender);
    const auto [place, is_new] =
        strangers_.emplace(account.empty() ? attempt.sender.key : account, members_.size());
    if (is_new) members_.push_back({.student = attempt.sender, .not_enrolled = ownership.problem});
    add(members_[place->second], attempt, true);
  }

  void follow_claims(const std::vector<HandIn>& attempts) {
    const StudentIndex index = index_of_members();
    for (const Adjustment& entry : adjustments_.students) {
      if (entry.submissions.empty()) continue;
      const bool is_new = roster_.students.empty() && index.find(entry.student).empty();
      if (is_new) members_.push_back({student_called(entry.student)});
      Member& member =
          is_new ? members_.back() : members_[index.only(entry.student, adjustments_.file)];
      for (const HandIn& attempt : attempts) {
        if (is_called(attempt, entry.submissions)) add(member, attempt, false);
      }
    }
  }

  void share_within_teams(const std::vector<HandIn>& attempts) {
    const StudentIndex index = index_of_members();
    for (const Team& team : adjustments_.teams) {
      std::vector<Member*> members;
      std::set<const HandIn*> work;
      for (const std::string& who : team.members) {
        const std::size_t number = index.only(who, adjustments_.file);
        if (!in_named_teams_.insert(number).second) {
          throw CourseError(printable(
              fmt::format("{}: \"{}\" is in two teams.", adjustments_.file.string(), who)));
        }
        Member* member = members.emplace_back(&members_[number]);
        work.insert(member->attempts.begin(), member->attempts.end());
      }
      for (const HandIn& attempt : attempts) {
        if (folded(attempt.sender.name) == folded(team.name)) work.insert(&attempt);
      }
      for (Member* member : members) {
        member->student.team = team.name;
        for (const HandIn* attempt : work) add(*member, *attempt, false);
      }
    }
  }

  void cast_doubt(const HandIn& attempt, const Ownership& ownership) {
    const bool is_teams = !ownership.owners.empty();
    if (is_teams && in_named_teams_.contains(*ownership.owners.begin())) return;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      Member& member = members_[i];
      const bool may_own = ownership.may_be_anyones && member.not_enrolled.empty() &&
                           !(is_teams && (!member.attempts.empty() || in_named_teams_.contains(i)));
      // The first one is given as the reason, so the likelier ones go in front.
      const bool is_suspect = ownership.suspects.contains(i);
      if (may_own || is_suspect) {
        member.unclaimed.insert(is_suspect ? member.unclaimed.begin() : member.unclaimed.end(),
                                {&attempt, ownership.problem});
      }
    }
  }

  // Those who have sent something under a label of their own keep its key.
  void give_keys() {
    std::set<std::string> taken;
    for (const Member& member : members_) taken.insert(member.student.key);
    for (Member& member : members_) {
      Student& student = member.student;
      if (!student.key.empty()) continue;
      const std::string stem = student_called(student.name).key;
      student.key = stem;
      for (int copy = 2; !taken.insert(student.key).second; ++copy)
        student.key = fmt::format("{}.{}", stem, copy);
    }
  }

  const Roster& roster_;
  const Adjustments& adjustments_;
  Owners owners_;
  std::vector<Member> members_;  // those of the roster first
  std::map<std::string, std::size_t> strangers_;
  std::set<std::size_t> in_named_teams_;
  std::vector<std::string> strays_;
};

}  // namespace

Enrolment enrol(const Assignment& assignment, const std::vector<HandIn>& attempts,
                const Roster& roster, const Adjustments& adjustments) {
  Registrar registrar(assignment, roster, adjustments);
  registrar.take(attempts);
  return std::move(registrar).finish();
}

void note_lateness(std::vector<Submission>& batch, const Assignment& assignment,
                   const Roster& roster) {
  if (roster.source != Roster::Source::moodle) return;
  const Owners owners(roster, students_on(roster), assignment);
  for (Submission& submission : batch) {
    if (submission.sender.moodle_id.empty()) continue;
    for (const std::size_t owner : owners.of(submission.sender).owners) {
      const Enrolled& row = roster.students[owner];
      if (row.has_submitted) submission.arrival.days_late = row.days_late;
    }
  }
}

}  // namespace kernelcraft::returns
