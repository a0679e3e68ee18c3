#include "classroom/export/class_page.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/terminal.hpp"
#include "base/text.hpp"
#include "classroom/export/escape.hpp"
#include "classroom/export/plain_page.hpp"
#include "classroom/export/wording.hpp"

namespace kernelcraft::returns {
namespace {

constexpr std::size_t kMostFailures = 15;
constexpr std::size_t kLeaders = 10;

Html link_to(const Student& student) {
  return Html::element("a", name_with_id(student),
                       {{"href", "students/" + student.key + "/feedback.html"}, {"class", "name"}});
}

Html section(const char* heading, const Html& content) {
  return Html::element("h2", heading) += content;
}

Html histogram_of(const std::vector<double>& scores, double possible) {
  std::array<int, 10> tenths{};
  for (const double score : scores) {
    ++tenths.at(
        static_cast<std::size_t>(std::min(possible > 0 ? 10 * score / possible + 1e-9 : 0, 9.0)));
  }
  HtmlRows rows;
  for (std::size_t tenth = tenths.size(); tenth-- > 0;) {
    const double share = 1.0 * tenths.at(tenth) / std::ranges::max(tenths);
    rows.push_back(
        {unbroken(
             fmt::format("{}% to {}{}%", 10 * tenth, tenth == 9 ? "" : "under ", 10 * tenth + 10)),
         std::to_string(tenths.at(tenth)),
         Html::element("div", "",
                       {{"class", "bar"}, {"style", fmt::format("--share: {:.3f}", share)}})});
  }
  return html_table({"Score", "Students", ""}, rows);
}

Html spread_of(const Gradebook& gradebook) {
  std::vector<double> scores;
  std::map<std::string, int> statuses;
  for (const Grade& grade : gradebook.grades) {
    const std::string status = status_of(grade);
    ++statuses[status];
    if (status == "final" || status == "pending") scores.push_back(grade.score());
  }
  Html html =
      Html::element("p", fmt::format("Students: {}. Final: {}. With points pending: {}. Waiting "
                                     "for a rerun: {}. Held back: {}. Nothing handed in: {}. "
                                     "Excused: {}. Graded in the roster: {}.",
                                     gradebook.grades.size(), statuses["final"],
                                     statuses["pending"], statuses["rerun"], statuses["held"],
                                     statuses["missing"], statuses["excused"], statuses["kept"]));
  if (scores.empty()) return html;

  std::ranges::sort(scores);
  const std::size_t count = scores.size();
  const double mean =
      std::accumulate(scores.begin(), scores.end(), 0.0) / static_cast<double>(count);
  const double median = (scores[(count - 1) / 2] + scores[count / 2]) / 2;
  const double possible = gradebook.assignment.possible();
  html += Html::element(
      "p", fmt::format(
               "Of the graded submissions, out of {}: lowest {}, median {}, mean {}, highest {}.",
               points_text(possible), points_text(scores.front()), points_text(median),
               points_text(mean), points_text(scores.back())));
  return html += histogram_of(scores, possible);
}

Html flags_of(const Gradebook& gradebook) {
  HtmlRows rows;
  for (const Grade& grade : gradebook.grades) {
    for (const std::string& flag : grade.for_review)
      rows.push_back({link_to(grade.student), "", flag});
    for (const Mark& mark : grade.marks) {
      for (const std::string& flag : mark.for_review)
        rows.push_back({link_to(grade.student), mark.exercise, flag});
      if (mark.needs_rerun())
        rows.push_back({link_to(grade.student), mark.exercise, "Waits for a rerun. " + mark.note});
    }
  }
  if (rows.empty()) return Html::element("p", "Nothing is flagged.");
  return Html::element("p", "A flag is for you to judge. It has changed no grade.") +=
         html_table({"Student", "Exercise", "Why"}, rows);
}

Html attention_of(const Gradebook& gradebook) {
  Html html;
  for (const std::string& notice : gradebook.notices) html += Html::element("p", notice);
  HtmlRows rows;
  for (const auto& [grade, reason] : left_out(gradebook))
    rows.push_back({link_to(grade->student), reason});
  if (!rows.empty()) html += html_table({"Left out of the imports", "Why"}, rows);
  return html;
}

Html listing_of(const std::string& whose, const fs::path& file) {
  constexpr std::size_t kLongestListing = 20'000;
  return Html::element("div",
                       Html::element("h3", whose) +
                           Html::element("pre", shortened(read_file(file), kLongestListing)));
}

// Each pair of files once, however many students have them.
Html likenesses_of(const Gradebook& gradebook) {
  std::set<std::pair<fs::path, fs::path>> seen;
  Html html;
  for (const Grade& grade : gradebook.grades) {
    for (const Mark& mark : grade.marks) {
      if (!mark.likeness || !seen.insert(std::minmax(mark.answer, mark.likeness->file)).second)
        continue;
      const std::string name = name_with_id(grade.student);
      const Html pair =
          listing_of(name, mark.answer) + listing_of(mark.likeness->whose, mark.likeness->file);
      html += Html::element(
          "details", Html::element("summary", fmt::format("{}: {} and {}", mark.exercise, name,
                                                          mark.likeness->whose)) +
                         Html::element("div", pair, {{"class", "pair"}}));
    }
  }
  return html;
}

Html failures_of(const Gradebook& gradebook) {
  std::map<std::pair<std::string, std::string>, int> counts;
  for (const Grade& grade : gradebook.grades) {
    for (const Mark& mark : grade.marks) {
      if (has_failed(mark)) ++counts[{mark.exercise, outcome_of(mark)}];
    }
  }
  if (counts.empty()) return Html::element("p", "No answer failed.");
  std::vector<std::pair<std::pair<std::string, std::string>, int>> ranking(counts.begin(),
                                                                           counts.end());
  std::ranges::stable_sort(ranking, std::greater(), [](const auto& entry) { return entry.second; });
  ranking.resize(std::min(ranking.size(), kMostFailures));
  HtmlRows rows;
  for (const auto& [failure, count] : ranking)
    rows.push_back({std::to_string(count), failure.first, failure.second});
  return html_table({"Students", "Exercise", "First failure"}, rows);
}

std::optional<Html> leaders_of(const Gradebook& gradebook, bool is_anonymous) {
  std::optional<Html> html;
  for (std::size_t i = 0; i < gradebook.assignment.exercises.size(); ++i) {
    std::vector<const Grade*> leaders;
    for (const Grade& grade : gradebook.grades) {
      if (ranked_speedup(grade.marks[i])) leaders.push_back(&grade);
    }
    if (leaders.empty()) continue;
    std::ranges::stable_sort(leaders, std::greater(),
                             [&](const Grade* grade) { return *ranked_speedup(grade->marks[i]); });
    leaders.resize(std::min(leaders.size(), kLeaders));

    HtmlRows rows;
    for (const Grade* grade : leaders) {
      const Mark& mark = grade->marks[i];
      rows.push_back({std::to_string(rows.size() + 1),
                      is_anonymous ? "anonymous" : grade->student.name,
                      figure(*ranked_speedup(mark)) + (mark.result->earns_gold() ? "x, gold" : "x"),
                      mark.result->device});
    }
    if (!html) html.emplace();
    *html += Html::element("h3", gradebook.assignment.exercises[i].exercise.id);
    *html += html_table({"Rank", "Student", "Speedup", "GPU"}, rows);
  }
  return html;
}

Html students_of(const Gradebook& gradebook) {
  std::vector<Html> headings{"Student", "Section", "Score", "Days late"};
  for (const AssignedExercise& assigned : gradebook.assignment.exercises)
    headings.emplace_back(assigned.exercise.id);
  HtmlRows rows;
  for (const Grade& grade : gradebook.grades) {
    rows.push_back({link_to(grade.student), grade.student.section,
                    score_text(gradebook.assignment, grade),
                    grade.days_late > 0 ? points_text(grade.days_late) : ""});
    for (const Mark& mark : grade.marks) {
      const bool is_missing = mark.state == Mark::State::missing && !mark.overridden;
      rows.back().push_back(
          marked_if_failed(mark, is_missing ? outcome_of(mark) : score_text(mark)));
    }
  }
  return Html::element("div", html_table(headings, rows), {{"class", "marks"}});
}

}  // namespace

std::string class_html(const Gradebook& gradebook, bool is_anonymous) {
  Html body;
  if (const Html attention = attention_of(gradebook); !attention.empty())
    body += section("Before you import", attention);
  body += section("Scores", spread_of(gradebook));
  body += section("For review", flags_of(gradebook));
  if (const Html pairs = likenesses_of(gradebook); !pairs.empty())
    body += section("Flagged code, side by side", pairs);
  body += section("Commonest failures", failures_of(gradebook));
  if (const auto leaders = leaders_of(gradebook, is_anonymous))
    body += section("Fastest answers", *leaders);
  body += section("Students", students_of(gradebook));
  return plain_page(gradebook.assignment.title, body);
}

std::optional<std::string> leaderboard_html(const Gradebook& gradebook, bool is_anonymous) {
  const std::optional<Html> leaders = leaders_of(gradebook, is_anonymous);
  if (!leaders) return std::nullopt;
  return plain_page(gradebook.assignment.title + ": the fastest answers", *leaders);
}

}  // namespace kernelcraft::returns
