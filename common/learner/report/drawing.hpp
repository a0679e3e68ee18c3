#pragma once

// SVG whose colours all come from the style sheet, so that they follow its theme.

#include <string>
#include <string_view>
#include <vector>

#include "base/html.hpp"

namespace kernelcraft::page {

struct Point {
  double x = 0;
  double y = 0;
};

class Drawing {
 public:
  void line(Point from, Point to, std::string_view classes);
  void box(Point corner, Point size, std::string_view classes, std::string_view tip = {});
  void dot(Point centre, std::string_view classes, std::string_view tip = {});

  // `at` is the middle of the text's height, and its start, or what the class "middle" or "end"
  // says.
  void text(Point at, std::string_view words, std::string_view classes = {});

  // `description` is what a screen reader says in its place.
  Html finish(Point size, std::string_view description) const;

 private:
  Html shapes_;
};

// Maps positive values to a stretch of the drawing, each factor of ten to the same length.
class LogScale {
 public:
  LogScale(double lowest, double highest, double from, double to)
      : lowest_(lowest), highest_(highest), from_(from), to_(to) {}

  // A value beyond an end is put at that end.
  double operator()(double value) const;

  // Round values in the range: powers of ten, with twos and fives where those are few.
  std::vector<double> ticks() const;

 private:
  double lowest_;
  double highest_;
  double from_;
  double to_;
};

// Names that stand in a column beside a chart, each joined to its place by a line.
struct Label {
  Point place;
  std::string words;
  std::string classes;
};
void add_labels(Drawing& drawing, std::vector<Label> labels, double x);

}  // namespace kernelcraft::page
