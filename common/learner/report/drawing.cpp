#include "learner/report/drawing.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "learner/report/elements.hpp"

namespace kernelcraft::page {
namespace {

Html title_of(std::string_view tip) { return tip.empty() ? Html() : Html::element("title", tip); }

}  // namespace

void Drawing::line(Point from, Point to, std::string_view classes) {
  shapes_ += Html::leaf(
      "line", {{"x1", from.x}, {"y1", from.y}, {"x2", to.x}, {"y2", to.y}, {"class", classes}});
}

void Drawing::box(Point corner, Point size, std::string_view classes, std::string_view tip) {
  shapes_ += Html::element("rect", title_of(tip),
                           {{"x", corner.x},
                            {"y", corner.y},
                            {"width", size.x},
                            {"height", size.y},
                            {"class", classes}});
}

void Drawing::dot(Point centre, std::string_view classes, std::string_view tip) {
  shapes_ += Html::element("circle", title_of(tip),
                           {{"cx", centre.x}, {"cy", centre.y}, {"r", 5.5}, {"class", classes}});
}

void Drawing::text(Point at, std::string_view words, std::string_view classes) {
  shapes_ += Html::element("text", words, {{"x", at.x}, {"y", at.y}, {"class", classes}});
}

Html Drawing::finish(Point size, std::string_view description) const {
  return scrolling(description,
                   Html::element("svg", shapes_,
                                 {{"width", size.x}, {"height", size.y}, {"aria-hidden", "true"}}));
}

double LogScale::operator()(double value) const {
  const double share =
      std::log(std::clamp(value, lowest_, highest_) / lowest_) / std::log(highest_ / lowest_);
  return std::lerp(from_, to_, share);
}

std::vector<double> LogScale::ticks() const {
  const bool is_short = highest_ / lowest_ < 200;
  std::vector<double> ticks;
  // Bounded, whatever a stored figure says.
  for (int exponent = -6; exponent <= 9; ++exponent) {
    for (const int digit : {1, 2, 5}) {
      const double value = digit * std::pow(10.0, exponent);
      if ((digit == 1 || is_short) && value >= lowest_ && value <= highest_) ticks.push_back(value);
    }
  }
  return ticks;
}

void add_labels(Drawing& drawing, std::vector<Label> labels, double x) {
  constexpr double kLineHeight = 16;
  std::ranges::stable_sort(labels, {}, [](const Label& label) { return label.place.y; });
  double free_from = 0;
  for (const auto& [place, words, classes] : labels) {
    const double y = std::max(place.y, free_from);
    free_from = y + kLineHeight;
    drawing.line(place, {x - 4, y}, "leader " + classes);
    drawing.text({x, y}, words, classes);
  }
}

}  // namespace kernelcraft::page
