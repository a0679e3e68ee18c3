// The attempts in their order, as speedups beside the baseline, the gates and the vendor's library.

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "base/terminal.hpp"
#include "learner/report/drawing.hpp"
#include "learner/report/elements.hpp"
#include "learner/report/parts.hpp"

namespace kernelcraft::page {
namespace {

constexpr std::size_t kMostAttempts = 50;
constexpr double kLeft = 76;
constexpr double kRight = 620;
constexpr double kTop = 14;
constexpr double kPlotHeight = 200;
constexpr double kWidth = 900;

struct Mark {
  std::string name;
  double speedup;
  const char* classes;
};

// An attempt that has a speedup, or only a most that it can be, has it for one GPU and one problem.
struct Plotted {
  std::string gpu, problem;
  double speedup;
};

std::optional<Plotted> plotted(const Attempt& attempt) {
  if (attempt.speed) return {{attempt.device, attempt.speed->shape, attempt.speed->speedup()}};
  if (!attempt.estimate) return std::nullopt;
  return {{attempt.estimate->gpu, attempt.estimate->answer.shape, attempt.estimate->speedup()}};
}

// The attempt whose GPU and marks the chart shows. A measured one goes before any estimate.
const Attempt* guide_of(const History& history) {
  if (const Attempt* timed = history.last_timed()) return timed;
  const auto last = std::find_if(history.attempts.rbegin(), history.attempts.rend(), plotted);
  return last == history.attempts.rend() ? nullptr : &*last;
}

std::vector<Mark> marks_of(const ExerciseWork& work, const Attempt& timed) {
  if (const auto& estimate = timed.estimate) {
    std::vector<Mark> marks{{"baseline", 1, "baseline"}};
    if (estimate->required) marks.push_back({"pass", *estimate->required, "passed"});
    if (estimate->gold) marks.push_back({"gold, estimated", *estimate->gold, "gold"});
    return marks;
  }
  const Speed& speed = *timed.speed;
  std::vector<Mark> marks{{"baseline", 1, "baseline"}};
  if (speed.required) marks.push_back({"pass", *speed.required, "passed"});
  if (speed.gold) marks.push_back({"gold", *speed.gold, "gold"});
  if (const std::optional<double> ms = work.history.vendor_ms(timed)) {
    marks.push_back({work.exercise.peer_name, speed.baseline.ms / *ms, "vendor"});
  }
  return marks;
}

class Chart {
 public:
  explicit Chart(const ExerciseWork& work)
      : timed_(guide_of(work.history)),
        attempts_(std::span(work.history.attempts)
                      .last(std::min(work.history.attempts.size(), kMostAttempts))),
        left_out_(work.history.attempts.size() - attempts_.size()),
        strip_y_(kTop + (timed_ == nullptr ? 0 : kPlotHeight + 34)) {
    if (timed_ != nullptr) draw_timed(marks_of(work, *timed_));
    draw_untimed();
  }

  Html finish() const {
    return drawing_.finish({kWidth, strip_y_ + 56},
                           "A chart of your attempts. The table below has the same figures.");
  }

 private:
  // Another GPU or another problem has other gates.
  bool is_plotted(const Attempt& attempt) const {
    const std::optional<Plotted> own = plotted(attempt);
    return own && own->gpu == plotted(*timed_)->gpu && own->problem == plotted(*timed_)->problem;
  }

  double x_of(std::size_t index) const {
    const auto places = static_cast<double>(std::max<std::size_t>(attempts_.size(), 8));
    return kLeft + (kRight - kLeft) * (static_cast<double>(index) + 0.5) / places;
  }

  LogScale scale_for(const std::vector<Mark>& marks) const {
    std::vector<double> speedups;
    speedups.reserve(marks.size() + attempts_.size());
    for (const Mark& mark : marks) speedups.push_back(mark.speedup);
    for (const Attempt& attempt : attempts_) {
      if (!is_plotted(attempt)) continue;
      speedups.push_back(plotted(attempt)->speedup);
      if (!attempt.estimate) continue;
      speedups.push_back(attempt.estimate->highest);
      if (!attempt.estimate->is_partial()) speedups.push_back(attempt.estimate->lowest);
    }
    const auto [lowest, highest] = std::ranges::minmax(speedups);
    return {lowest / 1.2, highest * 1.2, kTop + kPlotHeight, kTop};
  }

  void draw_timed(const std::vector<Mark>& marks) {
    const LogScale y_of = scale_for(marks);
    for (const double tick : y_of.ticks()) {
      drawing_.line({kLeft, y_of(tick)}, {kRight, y_of(tick)}, "grid");
      drawing_.text({kLeft - 8, y_of(tick)}, fmt::format("{:g}x", tick), "end faint");
    }
    std::vector<Label> labels;
    for (const auto& [name, speedup, classes] : marks) {
      drawing_.line({kLeft, y_of(speedup)}, {kRight, y_of(speedup)},
                    fmt::format("mark {}", classes));
      labels.push_back(
          {{kRight, y_of(speedup)}, fmt::format("{} {}x", name, figure(speedup)), classes});
    }
    add_labels(drawing_, labels, kRight + 24);

    std::vector<std::pair<std::size_t, Point>> points;
    for (std::size_t i = 0; i < attempts_.size(); ++i) {
      if (!is_plotted(attempts_[i])) continue;
      const Point point{x_of(i), y_of(plotted(attempts_[i])->speedup)};
      if (const auto& estimate = attempts_[i].estimate) {
        drawing_.line(
            {point.x, y_of(estimate->highest)},
            {point.x, estimate->is_partial() ? kTop + kPlotHeight : y_of(estimate->lowest)},
            "range");
      }
      if (!points.empty()) drawing_.line(points.back().second, point, "trail");
      points.emplace_back(i, point);
    }
    for (const auto& [index, point] : points) draw_attempt(index, point);
  }

  void draw_untimed() {
    drawing_.line({kLeft, strip_y_}, {kRight, strip_y_}, "grid");
    drawing_.text({kLeft - 8, strip_y_}, "not timed", "end faint");
    const std::size_t step = attempts_.size() / 16 + 1;
    for (std::size_t i = 0; i < attempts_.size(); ++i) {
      if (!is_plotted(attempts_[i])) draw_attempt(i, {x_of(i), strip_y_});
      if (i % step != 0) continue;
      drawing_.text({x_of(i), strip_y_ + 24}, std::to_string(left_out_ + i + 1), "middle faint");
    }
    drawing_.text({kLeft - 8, strip_y_ + 24}, "attempt", "end faint");
    const std::string first = local_time(attempts_.front().time);
    const std::string last = local_time(attempts_.back().time);
    drawing_.text({kLeft, strip_y_ + 44}, first == last ? first : "from " + first + " to " + last,
                  "faint");
  }

  void draw_attempt(std::size_t index, Point at) {
    const Attempt& attempt = attempts_[index];
    const std::string_view outcome = attempt.outcome();
    const std::string classes =
        fmt::format("attempt {} {}", outcome, attempt.ran_on_gpu() ? "measured" : "simulated");
    std::string tip = fmt::format("{}: {}", local_time(attempt.time), outcome);
    if (attempt.estimate) tip += ", estimated " + describe_speedup(*attempt.estimate);
    if (attempt.status == Status::passed) return drawing_.dot(at, classes, tip);
    drawing_.box({at.x - 4.5, at.y - 4.5}, {9, 9}, classes, tip);
  }

  const Attempt* timed_;
  std::span<const Attempt> attempts_;
  std::size_t left_out_;
  double strip_y_;
  Drawing drawing_;
};

std::string caption_of(const ExerciseWork& work) {
  std::string caption = "A circle passed, and a square did not. Filled ones ran on a GPU. ";
  const auto is_estimated = [](const Attempt& attempt) { return attempt.estimate.has_value(); };
  if (std::ranges::any_of(work.history.attempts, is_estimated))
    caption += "A hollow one on a dashed bar is an estimate, and the bar is its range. ";
  const Attempt* timed = guide_of(work.history);
  if (timed != nullptr && timed->estimate) {
    return caption + fmt::format("The speedups were estimated for the {}, with {}.",
                                 timed->estimate->gpu, timed->estimate->answer.shape);
  }
  if (timed != nullptr) {
    return caption + fmt::format("The speedups were measured on the {}, with {}. {}", timed->device,
                                 timed->speed->shape, work.why_no_vendor_time);
  }
  if (!work.exercise.is_timed) return caption + "This exercise is not timed.";
  caption += "A time, and the marks for pass and gold, need a right answer on a GPU.";
  if (const std::optional<double> gate = work.exercise.min_speedup) {
    caption += fmt::format(" There, {:g} times the baseline's speed passes.", *gate);
  }
  return caption;
}

}  // namespace

Html attempts_chart(const ExerciseWork& work) {
  return Html::element("figure",
                       Chart(work).finish() + Html::element("figcaption", caption_of(work)));
}

}  // namespace kernelcraft::page
