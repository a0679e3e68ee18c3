#include "classroom/roster/ownership.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace kernelcraft::returns {
namespace {

// Some versions of Canvas drop the letters that are not ASCII, and then the id stands for a name.
bool is_canvas_label_of(const Student& sender, const Enrolled& student) {
  std::string ascii = student.name;
  std::erase_if(ascii, [](unsigned char letter) { return letter > 127; });
  NameIndex names;
  for (const std::string& name : {student.name, ascii, student.canvas_id}) names.add_name(name, 0);
  return !names.find(sender.name).empty();
}

// With anonymous marking, a folder has just the first word of "Participant 7".
bool is_moodle_label_of(const Student& sender, const Enrolled& student) {
  const std::string label = folded(sender.name);
  NameIndex names;
  names.add_name(student.name, 0);
  return !names.find_loosely(sender.name).empty() ||
         label + student.moodle_id == folded(student.cells[0]);
}

}  // namespace

Owners::Owners(const Roster& roster, const std::vector<Student>& students,
               const Assignment& assignment)
    : roster_(roster), index_(students), filler_{"hw",         "homework", "lab",  "assignment",
                                                 "submission", "final",    "late", "cuda",
                                                 "v",          ""} {
  for (std::size_t i = 0; i < students.size(); ++i) {
    if (!students[i].team.empty()) teams_[folded(students[i].team)].insert(i);
  }
  std::string words = assignment.title;
  for (const AssignedExercise& each : assignment.exercises) words += " " + each.exercise.id;
  for (const std::string& word : words_of(words)) filler_.insert(word);
}

Ownership Owners::of(const Student& sender) const {
  if (roster_.source == Roster::Source::moodle && !sender.moodle_id.empty())
    return by_moodle_id(sender);
  if (const auto members = team_called(sender.name); !members.empty())
    return {.owners = members, .team = sender.name};
  if (roster_.source == Roster::Source::canvas && !sender.canvas_id.empty())
    return by_canvas_id(sender);
  const std::set<std::size_t> by_id = index_.find(sender.canvas_id);
  const Ownership named = by_label(sender.name);
  // Namesakes differ in the id, if the list has Canvas's.
  if (by_id.size() == 1 && named.suspects.contains(*by_id.begin())) return sent_by(*by_id.begin());
  return named.owners.size() == 1 ? sent_by(*named.owners.begin()) : named;
}

// A list's teams may be this assignment's, or may have nothing to do with it.
Ownership Owners::sent_by(std::size_t student) const {
  const auto team = teams_.find(folded(roster_.students[student].team));
  if (roster_.source != Roster::Source::list || team == teams_.end()) return {.owners = {student}};
  Ownership ownership{.owners = {student},
                      .suspects = team->second,
                      .problem =
                          "It is a team-mate's. List the team in the adjustments if it "
                          "counts for all, or else remove the roster's column of teams."};
  ownership.suspects.erase(student);
  return ownership;
}

std::set<std::size_t> Owners::team_called(const std::string& label) const {
  const auto team = teams_.find(folded(label));
  return team == teams_.end() || !index_.find(label).empty() ? std::set<std::size_t>()
                                                             : team->second;
}

Ownership Owners::by_canvas_id(const Student& sender) const {
  const auto found = std::ranges::find(roster_.students, sender.canvas_id, &Enrolled::canvas_id);
  if (found == roster_.students.end()) {
    const Ownership named = by_label(sender.name);
    return {.suspects = named.owners.empty() ? named.suspects : named.owners,
            .problem = fmt::format("Nobody on the roster has the Canvas id {}.", sender.canvas_id)};
  }
  const std::set owner{static_cast<std::size_t>(found - roster_.students.begin())};
  if (is_canvas_label_of(sender, *found)) return {.owners = owner};
  // Canvas gives a team's work the team's name, and the id of one member.
  return {.owners = owner,
          .team = sender.name,
          .may_be_anyones = true,
          .problem = "It looks like a team's, and nothing says who is in that team."};
}

// A team's folder has the team's number, which may well be some participant's too.
Ownership Owners::by_moodle_id(const Student& sender) const {
  Ownership team{.team = sender.name};
  for (std::size_t i = 0; i < roster_.students.size(); ++i) {
    const Enrolled& student = roster_.students[i];
    if (student.moodle_id == sender.moodle_id && is_moodle_label_of(sender, student))
      return {.owners = {i}};
  }
  // The column of groups is the last before the grades, whatever its heading.
  const std::string label = folded(sender.name);
  for (std::size_t i = 0; i < roster_.students.size(); ++i) {
    if (folded(roster_.students[i].cells[roster_.grade_column - 1]) == label) team.owners.insert(i);
  }
  if (team.owners.empty()) team.owners = team_called(sender.name);
  if (!team.owners.empty()) return team;
  return {.may_be_anyones = true,
          .problem = "It fits no participant and no group of the worksheet."};
}

// "Cy_Nearly_hw1" and "alovelace1_2027_02" have more in them than a name.
std::string Owners::without_filler(const std::string& label) const {
  std::vector<std::string> words = words_of(label);
  std::erase_if(words, [&](const std::string& word) {
    const std::string letters = word.substr(0, word.find_last_not_of("0123456789") + 1);
    return filler_.contains(letters) && (word.size() < 5 || index_.find(word).empty());
  });
  return join(words, " ");
}

Ownership Owners::by_label(const std::string& label) const {
  std::set<std::size_t> found = index_.find_loosely(label);
  if (found.empty()) found = index_.find_loosely(without_filler(label));
  if (found.size() == 1) return {.owners = found};
  if (found.empty()) return {.may_be_anyones = true, .problem = "It fits nobody on the roster."};
  return {.suspects = found,
          .problem = fmt::format("It fits {} students on the roster.", found.size())};
}

}  // namespace kernelcraft::returns
