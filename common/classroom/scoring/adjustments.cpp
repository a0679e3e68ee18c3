#include "classroom/scoring/adjustments.hpp"

#include "judge/catalog/toml_section.hpp"

namespace kernelcraft::returns {
namespace {

constexpr int kSchema = 1;
constexpr double kMostDays = 366;

std::map<std::string, double> read_exercise_scores(const Section& scores,
                                                   const Assignment& assignment) {
  std::vector<std::string> ids;
  std::map<std::string, double> found;
  for (const auto& [exercise, points, hints] : assignment.exercises) {
    ids.push_back(exercise.id);
    if (scores.has(exercise.id)) found[exercise.id] = scores.number(exercise.id, 0, points.total());
  }
  scores.allow_only(ids);
  return found;
}

Adjustment read_entry(const Section& entry, const Assignment& assignment) {
  entry.allow_only({"who", "days_late", "extension_days", "score", "exercises", "excused",
                    "submissions", "note"});
  Adjustment adjustment{entry.text("who")};
  if (entry.has("days_late")) adjustment.days_late = entry.number("days_late", 0, kMostDays);
  if (entry.has("extension_days"))
    adjustment.extension_days = entry.number("extension_days", 0, kMostDays);
  if (entry.has("score")) adjustment.score = entry.number("score", 0, assignment.possible());
  if (entry.has("exercises"))
    adjustment.exercise_scores = read_exercise_scores(entry.section("exercises"), assignment);
  if (entry.has("excused")) adjustment.is_excused = entry.truth("excused");
  if (adjustment.is_excused)
    entry.require(!adjustment.score, "excused", "left out where there is a score");
  if (entry.has("submissions")) adjustment.submissions = entry.texts("submissions");
  if (entry.has("note")) adjustment.note = entry.text("note");
  return adjustment;
}

}  // namespace

Adjustments read_adjustments(const fs::path& path, const Assignment& assignment) {
  const toml::table table = parse_toml(path);
  const Section top(table);
  top.require_schema(kSchema);
  top.allow_only({"schema", "late_percent_per_day", "resubmissions", "ignore", "student", "team"});

  Adjustments adjustments{path};
  if (top.has("late_percent_per_day"))
    adjustments.percent_per_day = top.number("late_percent_per_day", 0, 100);
  if (top.has("resubmissions")) {
    const std::string rule = top.text("resubmissions");
    top.require(rule == "latest" || rule == "best", "resubmissions", R"("latest" or "best")");
    adjustments.best_attempt_counts = rule == "best";
  }
  if (top.has("ignore")) adjustments.ignored = top.texts("ignore");
  for (const Section& team : top.has("team") ? top.sections("team") : std::vector<Section>()) {
    team.allow_only({"name", "members"});
    adjustments.teams.push_back({team.text("name"), team.texts("members")});
  }
  if (!top.has("student")) return adjustments;
  for (const Section& entry : top.sections("student")) {
    if (entry.has("days_late")) {
      entry.require(top.has("late_percent_per_day"), "days_late",
                    "given a price, by late_percent_per_day at the top of the file");
    }
    adjustments.students.push_back(read_entry(entry, assignment));
  }
  return adjustments;
}

}  // namespace kernelcraft::returns
