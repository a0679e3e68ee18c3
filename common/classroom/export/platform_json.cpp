#include "classroom/export/platform_json.hpp"

#include <algorithm>
#include <cmath>

#include "base/json.hpp"
#include "classroom/export/escape.hpp"
#include "classroom/export/wording.hpp"

namespace kernelcraft::returns {
namespace {

// PrairieLearn takes 1 MB, and escaping can double a text.
constexpr std::size_t kMostTextBytes = 400'000;

std::string share_of_text(const Grade& grade, const std::string& text) {
  return shortened(text, kMostTextBytes / (grade.marks.size() + 1));
}

double rounded(double value) { return std::round(value * 100) / 100; }

}  // namespace

std::string gradescope_json(const Assignment& assignment, const Grade& grade) {
  Json results{{"output", share_of_text(grade, feedback_on(assignment, grade))},
               {"output_format", "text"}};
  // Any number here would be recorded, so what has no score gets none. The tests must be there.
  if (grade.has_score()) results["score"] = rounded(grade.score());
  for (const Mark& mark : grade.marks) {
    results["tests"].push_back({{"name", mark.exercise},
                                {"score", rounded(mark.score())},
                                {"max_score", rounded(mark.possible.total())},
                                {"status", has_passed(mark) ? "passed" : "failed"},
                                {"output", share_of_text(grade, feedback_on(mark))},
                                {"output_format", "text"},
                                {"visibility", "visible"}});
    if (!has_score(mark)) results["tests"].back().erase("score");
    if (const std::optional<double> speedup = ranked_speedup(mark)) {
      results["leaderboard"].push_back(
          {{"name", mark.exercise + " speedup"}, {"value", rounded(*speedup)}, {"order", "desc"}});
    }
  }
  return json_document(results);
}

std::string prairielearn_json(const Assignment& assignment, const Grade& grade) {
  const bool has_nothing =
      !grade.overridden && std::ranges::none_of(grade.marks, [](const Mark& mark) {
        return mark.state == Mark::State::graded || mark.overridden;
      });
  // This costs the student no attempt.
  if (!grade.has_score() || has_nothing) {
    Json errors = Json::array();
    if (!grade.has_score()) errors.push_back(share_of_text(grade, feedback_on(assignment, grade)));
    for (const Mark& mark : grade.marks) {
      if (mark.state != Mark::State::graded)
        errors.push_back(share_of_text(grade, mark.exercise + ". " + feedback_on(mark)));
    }
    return json_document({{"gradable", false}, {"format_errors", errors}});
  }

  const double possible = assignment.possible();
  Json results{{"gradable", true},
               {"score", possible > 0 ? std::min(grade.score() / possible, 1.0) : 0.0},
               {"message", share_of_text(grade, feedback_on(assignment, grade))}};
  for (const Mark& mark : grade.marks) {
    results["tests"].push_back({{"name", mark.exercise},
                                {"description", clean(outcome_of(mark))},
                                {"points", rounded(mark.score())},
                                {"max_points", rounded(mark.possible.total())},
                                {"output", share_of_text(grade, feedback_on(mark))}});
  }
  return json_document(results);
}

}  // namespace kernelcraft::returns
