#include "classroom/scoring/standings.hpp"

#include <algorithm>

#include "classroom/export/wording.hpp"
#include "classroom/stored_json.hpp"

namespace kernelcraft::returns {
namespace {

fs::path file_in(const fs::path& out) { return out / "gradebook.json"; }

Json standing_json(const StudentStanding& standing) {
  const Student& student = standing.student;
  Json choices = Json::array();
  for (const Choice& choice : standing.choices)
    choices.push_back({{"points", choice.points}, {"days_late", choice.days_late}});
  return {{"key", student.key},
          {"name", student.name},
          {"id", student.id},
          {"section", student.section},
          {"canvas_id", student.canvas_id},
          {"labels", student.labels},
          {"enrolled", standing.is_enrolled},
          {"status", standing.status},
          {"score", standing.score ? Json(*standing.score) : Json()},
          {"choices", choices}};
}

StudentStanding standing_from(const Json& json) {
  StudentStanding standing{{.key = json.at("key"),
                            .name = json.at("name"),
                            .canvas_id = json.at("canvas_id"),
                            .id = json.at("id"),
                            .section = json.at("section"),
                            .labels = json.at("labels")},
                           json.at("status"),
                           std::nullopt,
                           {},
                           json.at("enrolled")};
  if (!json.at("score").is_null()) standing.score = json.at("score");
  for (const Json& choice : json.at("choices"))
    standing.choices.push_back({choice.at("points"), choice.at("days_late")});
  return standing;
}

ClassStandings standings_from(const Json& json) {
  ClassStandings standings{json.at("title"),
                           json.at("exercises"),
                           json.at("possible"),
                           json.at("penalty_per_day"),
                           std::nullopt,
                           {},
                           {}};
  if (!json.at("due").is_null()) standings.due = json.at("due");
  for (const Json& student : json.at("students"))
    standings.students.push_back(standing_from(student));
  for (const auto& [account, each] : json.at("exported").items())
    standings.exported[account] = {each.at("grades"), each.at("since")};
  return standings;
}

std::string text_of(const StudentStanding& standing) {
  if (!standing.score) return standing.status;
  const std::string score = points_text(*standing.score);
  return standing.status == "final" ? score : fmt::format("{} ({})", score, standing.status);
}

}  // namespace

ClassStandings standings_of(const Gradebook& gradebook, std::map<std::string, Exported> exported) {
  const Assignment& assignment = gradebook.assignment;
  ClassStandings standings{assignment.title, {}, assignment.possible(), gradebook.penalty_per_day,
                           std::nullopt,     {}, std::move(exported)};
  for (const AssignedExercise& each : assignment.exercises)
    standings.exercises.push_back(each.exercise.id);
  if (assignment.due) standings.due = assignment.due->time.time_since_epoch().count();
  for (const Grade& grade : gradebook.grades) {
    const bool is_set = grade.overridden || !grade.in_roster.empty();
    standings.students.push_back({grade.student, status_of(grade), recorded_score(grade),
                                  is_set ? std::vector<Choice>() : grade.choices,
                                  grade.not_enrolled.empty()});
  }
  return standings;
}

std::optional<ClassStandings> load_standings(const fs::path& out) {
  if (!fs::exists(file_in(out))) return std::nullopt;
  return load_json(file_in(out), standings_from);
}

void store_standings(const fs::path& out, const ClassStandings& standings) {
  Json json{{"title", standings.title},
            {"exercises", standings.exercises},
            {"possible", standings.possible},
            {"penalty_per_day", standings.penalty_per_day},
            {"due", standings.due ? Json(*standings.due) : Json()},
            {"students", Json::array()},
            {"exported", Json::object()}};
  for (const StudentStanding& standing : standings.students)
    json["students"].push_back(standing_json(standing));
  for (const auto& [account, each] : standings.exported)
    json["exported"][account] = {{"grades", each.grades}, {"since", each.since}};
  store_json(file_in(out), json);
}

std::vector<std::string> changes_between(const ClassStandings& before, const ClassStandings& now) {
  std::vector<std::string> lines;
  for (const StudentStanding& standing : now.students) {
    const Student& student = standing.student;
    // A student's key changes with the first submission.
    const auto earlier = std::ranges::find_if(before.students, [&](const StudentStanding& other) {
      return student.id.empty() || other.student.id.empty() ? other.student.key == student.key
                                                            : other.student.id == student.id;
    });
    const std::string was = earlier == before.students.end() ? "new" : text_of(*earlier);
    if (was != text_of(standing))
      lines.push_back(fmt::format("{}: {} -> {}", name_with_id(student), was, text_of(standing)));
  }
  return lines;
}

}  // namespace kernelcraft::returns
