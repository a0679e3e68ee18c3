// Progress and medals by chapter.

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "learner/report/elements.hpp"
#include "learner/report/parts.hpp"

namespace kernelcraft::page {
namespace {

using Works = std::span<const ExerciseWork>;

bool is_from_gpu(const Standing& standing) { return !standing.checked_on_gpu.empty(); }

std::string score_of(Works works) {
  int on_gpu = 0;
  int simulated = 0;
  int gold = 0;
  int points = 0;
  int all_points = 0;
  for (const ExerciseWork& work : works) {
    all_points += work.exercise.points;
    if (work.standing.state != State::passed) continue;
    ++(is_from_gpu(work.standing) ? on_gpu : simulated);
    points += work.exercise.points;
    if (work.standing.gold) ++gold;
  }
  const std::string ways =
      on_gpu + simulated == 0
          ? ""
          : fmt::format(" ({} on a GPU, {} simulated), {} with gold", on_gpu, simulated, gold);
  return fmt::format("{} of {} passed{}; {} of {} points", on_gpu + simulated, works.size(), ways,
                     points, all_points);
}

// The words say all that the colour and the border do.
Html tile(const ExerciseWork& work) {
  const Standing& standing = work.standing;
  std::string classes = "tile todo";
  std::string state = "to do";
  if (standing.state != State::todo) {
    const std::string_view outcome = standing.gold ? "gold" : name_of(standing.state);
    classes = fmt::format("tile {} {}", outcome, is_from_gpu(standing) ? "measured" : "simulated");
    state = fmt::format("{}{}", outcome, is_from_gpu(standing) ? " on a GPU" : ", simulated");
    if (standing.is_outdated) state += "; check again";
  }
  const Html content = Html::element("b", work.exercise.id) + " " + Html::element("small", state);
  return Html::element(
      "li",
      work.history.attempts.empty()
          ? styled("span", classes, content)
          : Html::element("a", content, {{"class", classes}, {"href", "#x-" + work.exercise.id}}));
}

Html chapter(Works works) {
  Html tiles;
  for (const ExerciseWork& work : works) tiles += tile(work);
  const Html heading = Html::element("h3", works.front().chapter_title) + remark(score_of(works));
  return styled("div", "chapter", heading) + styled("ul", "tiles", tiles) + "\n";
}

}  // namespace

Html overview(const std::vector<ExerciseWork>& works) {
  Html html = Html::element("h2", "Progress") + styled("p", "score", score_of(works) + ".") +
              remark(
                  "A solid tile was checked on a GPU. A dashed one was simulated: that checks "
                  "results, races and counts, but measures no time, so it cannot earn gold.");
  for (auto first = works.begin(); first != works.end();) {
    const auto end = std::find_if(first, works.end(), [&](const ExerciseWork& work) {
      return work.exercise.chapter != first->exercise.chapter;
    });
    html += chapter({first, end});
    first = end;
  }
  return Html::element("nav", html, {{"id", "progress"}, {"aria-label", "Progress"}});
}

}  // namespace kernelcraft::page
