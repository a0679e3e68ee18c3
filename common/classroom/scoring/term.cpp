#include "classroom/scoring/term.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "classroom/export/escape.hpp"
#include "classroom/export/wording.hpp"
#include "classroom/roster/roster.hpp"
#include "classroom/roster/student_index.hpp"
#include "classroom/scoring/standings.hpp"
#include "judge/catalog/toml_section.hpp"

namespace kernelcraft::returns {
namespace {

constexpr double kMostSlipDays = 366;

struct Person {
  Student student;
  std::vector<const StudentStanding*>
      standings;  // by assignment; null where the folder has no such row
  double slip_days = 0;
  std::set<std::size_t> excused{};
};

std::vector<ClassStandings> load_assignments(const std::vector<fs::path>& folders) {
  std::vector<ClassStandings> all;
  for (const fs::path& folder : folders) {
    std::optional<ClassStandings> standings = load_standings(folder);
    if (!standings) {
      throw CourseError(fmt::format(
          "{} has no gradebook.json. Run ./course grade with it as --out.", folder.string()));
    }
    if (std::ranges::count(all, standings->title, &ClassStandings::title) > 0) {
      throw CourseError(printable(fmt::format(
          "{} is the second folder of \"{}\". Grade all batches of an assignment into one folder.",
          folder.string(), standings->title)));
    }
    all.push_back(std::move(*standings));
  }
  // Slip days are spent in this order.
  if (std::ranges::all_of(all, [](const ClassStandings& each) { return each.due.has_value(); }))
    std::ranges::stable_sort(all, {}, &ClassStandings::due);
  return all;
}

// Moodle numbers its participants anew in each assignment, so only other ids can follow a student.
std::vector<std::string> ids_of(const Student& student) {
  std::vector<std::string> ids;
  if (!student.canvas_id.empty()) ids.push_back("canvas " + student.canvas_id);
  if (!student.id.empty()) ids.push_back(student.id);
  for (const std::string& label : student.labels) {
    if (contains(label, "@")) ids.push_back(label);
  }
  return ids;
}

StudentIndex index_of(const std::vector<Person>& people) {
  std::vector<Student> students;
  students.reserve(people.size());
  for (const Person& person : people) students.push_back(person.student);
  return StudentIndex(students);
}

std::vector<Person> people_in(const std::vector<ClassStandings>& assignments,
                              std::vector<std::string>& open) {
  std::vector<Person> people;
  std::map<std::string, std::size_t> by_id;
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    const StudentIndex index = index_of(people);
    const auto known_as = [&](const Student& student) -> std::optional<std::size_t> {
      const std::vector<std::string> ids = ids_of(student);
      for (const std::string& id : ids) {
        if (by_id.contains(id)) return by_id.at(id);
      }
      // A name will do only where it is nobody else's, and no ids contradict it.
      const std::set<std::size_t> named = index.find(student.name);
      const auto is_namesake = [&](const StudentStanding& other) {
        return other.student.name == student.name;
      };
      if (named.size() != 1 || std::ranges::count_if(assignments[i].students, is_namesake) > 1)
        return std::nullopt;
      if (!ids.empty() && !ids_of(people[*named.begin()].student).empty()) return std::nullopt;
      return *named.begin();
    };
    for (const StudentStanding& standing : assignments[i].students) {
      if (!standing.is_enrolled) {
        open.push_back(fmt::format("{} is not on the roster of {}, and is left out.",
                                   standing.student.name, assignments[i].title));
        continue;
      }
      std::optional<std::size_t> number = known_as(standing.student);
      if (!number || people[*number].standings[i] != nullptr) {
        number = people.size();
        people.push_back(
            {standing.student, std::vector<const StudentStanding*>(assignments.size())});
      }
      people[*number].standings[i] = &standing;
      if (!standing.student.id.empty()) people[*number].student = standing.student;
      for (const std::string& id : ids_of(standing.student)) by_id.emplace(id, *number);
    }
  }
  return people;
}

void apply_rules(const fs::path& file, const std::vector<ClassStandings>& assignments,
                 std::vector<Person>& people) {
  const toml::table table = parse_toml(file);
  const Section top(table);
  top.require_schema(1);
  top.allow_only({"schema", "slip_days", "student"});
  for (Person& person : people)
    person.slip_days = top.has("slip_days") ? top.number("slip_days", 0, kMostSlipDays) : 0;
  if (!top.has("student")) return;

  std::vector<std::string> titles;
  titles.reserve(assignments.size());
  for (const ClassStandings& each : assignments) titles.push_back(each.title);
  const StudentIndex index = index_of(people);
  std::set<std::size_t> seen;
  for (const Section& entry : top.sections("student")) {
    entry.allow_only({"who", "slip_days", "excused"});
    const std::size_t number = index.only(entry.text("who"), file);
    entry.require(seen.insert(number).second, "who", "a student who has no entry yet");
    if (entry.has("slip_days"))
      people[number].slip_days = entry.number("slip_days", 0, kMostSlipDays);
    for (const std::string& title :
         entry.has("excused") ? entry.texts("excused") : std::vector<std::string>()) {
      const auto found = std::ranges::find(titles, title);
      entry.require(found != titles.end(), "excused",
                    fmt::format("a list of these titles: {}", printable(join(titles, "; "))));
      people[number].excused.insert(found - titles.begin());
    }
  }
}

// The best score that the slip days allow, which spends no more of them than it must.
double score_with_slip_days(const StudentStanding& standing, double penalty_per_day,
                            double& slip_days) {
  double best = *standing.score;
  double spent = 0;
  for (const Choice& choice : standing.choices) {
    const double forgiven = std::min(slip_days, choice.days_late);
    const double score = choice.points - (choice.days_late - forgiven) * penalty_per_day;
    const bool is_equal = std::abs(score - best) < 1e-9;
    if (is_equal ? forgiven >= spent : score < best) continue;
    best = score;
    spent = forgiven;
  }
  slip_days -= spent;
  return best;
}

std::vector<std::string> row_of(const Person& person,
                                const std::vector<ClassStandings>& assignments,
                                std::vector<std::string>& open) {
  std::vector<std::string> cells{person.student.name, person.student.id, person.student.section};
  std::vector<std::string> reasons;
  double total = 0;
  double possible = 0;
  double slip_days = person.slip_days;
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    const StudentStanding* standing = person.standings[i];
    if (person.excused.contains(i) || (standing != nullptr && standing->status == "excused")) {
      cells.emplace_back("EX");
    } else if (standing == nullptr || !standing->score || standing->status == "pending") {
      cells.emplace_back();
      reasons.push_back(fmt::format("{}: {}", assignments[i].title,
                                    standing == nullptr ? "not listed" : standing->status));
    } else {
      const std::string score =
          points_text(score_with_slip_days(*standing, assignments[i].penalty_per_day, slip_days));
      cells.push_back(score);
      total += *number_in(score);  // so that the row adds up as it is shown
      possible += assignments[i].possible;
    }
  }
  const bool is_final = reasons.empty();
  if (!is_final)
    open.push_back(
        fmt::format("{} has no total. {}.", name_with_id(person.student), join(reasons, "; ")));
  cells.insert(cells.end(),
               {is_final ? points_text(total) : "", is_final ? points_text(possible) : "",
                is_final && possible > 0 ? points_text(100 * total / possible) : "",
                points_text(person.slip_days - slip_days), is_final ? "final" : "open"});
  return cells;
}

}  // namespace

Term merge_term(const std::vector<fs::path>& folders, const std::optional<fs::path>& rules) {
  const std::vector<ClassStandings> assignments = load_assignments(folders);
  Term term;
  std::vector<Person> people = people_in(assignments, term.open);
  if (rules) apply_rules(*rules, assignments, people);
  std::ranges::stable_sort(
      people, {}, [](const Person& each) { return std::tie(each.student.name, each.student.id); });

  std::vector<std::string> headings{"student", "id", "section"};
  for (const ClassStandings& each : assignments) headings.push_back(each.title);
  headings.insert(headings.end(), {"total", "possible", "percent", "slip_days_used", "status"});
  term.table = csv_row(headings);
  for (const Person& person : people) term.table += csv_row(row_of(person, assignments, term.open));
  term.students = people.size();
  return term;
}

}  // namespace kernelcraft::returns
