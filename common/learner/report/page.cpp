#include "learner/report/page.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "learner/report/elements.hpp"
#include "learner/report/parts.hpp"
#include "learner/terminal/verdict.hpp"

namespace kernelcraft::page {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i)
      bits |= static_cast<unsigned char>(group[i]) << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

Html part(const char* heading, const Html& content) {
  return content.empty() ? Html() : Html::element("h3", heading) + content + "\n";
}

// What failed is in plain sight. The rest is one key away.
Html verdict(const History& history) {
  Html failures;
  Html all;
  for (const Check& check : history.checks) {
    const std::string_view status = name_of(check.status);
    Html entry = styled("b", status, check.is_advice ? "advice" : status) +
                 fmt::format(" {}: {}", name_of(check.kind), name_as_shown(check));
    if (!check.message.empty()) entry += Html::element("pre", check.message);
    all += Html::element("li", entry);
    if (check.status == Status::failed) failures += Html::element("li", entry);
  }
  return (failures.empty() ? Html() : styled("ul", "checks", failures)) +
         folded("All " + counted(history.checks.size(), "check"), styled("ul", "checks", all),
                false);
}

Html summary_of(const ExerciseWork& work) {
  const Attempt& last = work.history.attempts.back();
  const std::string_view outcome = last.outcome();
  const std::string place = last.device.empty() ? ""
                            : last.ran_on_gpu() ? " on the " + last.device
                                                : " on the simulator";
  Html html = Html::element("p", "Last checked" + place + " at " + local_time(last.time) + ": " +
                                     styled("b", outcome, outcome) + ".");
  if (work.has_changed_since) {
    html +=
        remark(fmt::format("Your file has changed since. This shows it as it was checked; ./course "
                           "check {} brings it up to date.",
                           work.exercise.id));
  }
  return html;
}

Html lesson_link(const ExerciseWork& work) {
  return Html::element(
      "p", "Lesson: " + Html::element("a", work.lesson_title, {{"href", work.lesson_address}}) +
               ". " + Html::element("code", "./course lesson " + work.exercise.id) +
               " opens it too.");
}

Html demo(const ExerciseWork& work) {
  if (work.gif.empty()) return work.why_no_gif.empty() ? Html() : remark(work.why_no_gif);
  // Folding it away is the way to stop a film.
  return folded(
      "Made by your kernels, as ./course demo " + work.exercise.id + " makes it",
      Html::leaf("img", {{"src", "data:image/gif;base64," + base64(work.gif)},
                         {"alt", "The picture that the demo of " + work.exercise.id + " drew"}}),
      true);
}

Html section(const ExerciseWork& work) {
  const Exercise& exercise = work.exercise;
  const Observation& observation = work.history.observation;
  const Html content =
      Html::element("h2", Html::element("code", exercise.id) + " " + exercise.title) +
      lesson_link(work) + summary_of(work) + verdict(work.history) +
      part("Wrong outputs", observation.wrong ? wrong_picture(*observation.wrong) : Html()) +
      part("Your picture", demo(work)) +
      part("Attempts", attempts_chart(work) + attempts_table(work.history)) +
      part("Source", listing(work)) + part("Lanes and memory", lane_pictures(observation)) +
      part("Roofline", exercise.is_timed ? roofline(work) : Html()) +
      Html::element("p", Html::element("a", "Back to your progress", {{"href", "#progress"}}));
  // The prefix keeps an instructor's own ids apart from those of the page.
  return Html::element("section", content, {{"id", "x-" + exercise.id}}) + "\n";
}

Html theme_choice() {
  Html choices = Html::element("legend", "Theme");
  for (const std::string_view theme : {"system", "light", "dark"}) {
    Attributes attributes{{"type", "radio"}, {"name", "theme"}, {"id", theme}};
    if (theme == "system") attributes.emplace_back("checked", "");
    choices += Html::element("label", Html::leaf("input", attributes) + theme);
  }
  return Html::element("fieldset", choices);
}

}  // namespace

std::string render_page(const std::vector<ExerciseWork>& works, std::string_view style_sheet,
                        std::int64_t now) {
  Html sections;
  for (const ExerciseWork& work : works) {
    if (!work.history.attempts.empty()) sections += section(work);
  }
  if (sections.empty()) {
    sections = Html::element("p",
                             "Check an answer with ./course, and then make this page again to see "
                             "what your kernel did.");
  }
  const Html header = Html::element("div", Html::element("h1", "Kernelcraft") +
                                               remark("Your work, as of " + local_time(now))) +
                      theme_choice();
  return (Html::element("header", header) + Html::element("main", overview(works) + sections))
      .as_page("Kernelcraft: your work", style_sheet);
}

}  // namespace kernelcraft::page
