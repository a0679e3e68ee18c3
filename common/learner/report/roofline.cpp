// Where an answer stands between the limits of memory and of arithmetic.

#include <algorithm>

#include <fmt/format.h>

#include "base/terminal.hpp"
#include "learner/report/drawing.hpp"
#include "learner/report/elements.hpp"
#include "learner/report/parts.hpp"

namespace kernelcraft::page {
namespace {

constexpr double kRooflineLeft = 76;
constexpr double kRooflineRight = 620;
constexpr double kRooflineTop = 30;
constexpr double kBottom = 270;
constexpr double kSectorBytes = 32;

// The GPU that the lesson imagines, for whoever has measured none.
constexpr Roofline kImagined{.memory_ceiling = 1000, .arithmetic_ceiling = 20000};

struct Contender {
  std::string name;
  double rate;  // GFLOP/s
  const char* classes;
};

std::vector<Contender> contenders_of(const ExerciseWork& work, const Attempt& timed) {
  const Speed& speed = *timed.speed;
  const auto rate = [&](double ms) { return speed.roofline->flops / ms / 1e6; };
  std::vector<Contender> all{{"baseline", rate(speed.baseline.ms), "baseline"}};
  if (speed.gold) all.push_back({"gold", rate(speed.baseline.ms / *speed.gold), "gold"});
  if (const std::optional<double> ms = work.history.vendor_ms(timed)) {
    all.push_back({work.exercise.peer_name, rate(*ms), "vendor"});
  }
  all.push_back({"yours", rate(speed.answer.ms), "yours"});
  return all;
}

// FP32 operations for each byte of the sectors that the kernels asked for, or 0.
double counted_intensity(const Observation& observation) {
  const Counts counts = total_of(observation.lines);
  // The traffic of textures and tensor cores' operations are not in these counts.
  if (counts.texture_fetches > 0 || counts.matrix_multiply_adds > 0) return 0;
  return ratio(counts.float_operations, counts.global_loads.cost + counts.global_stores.cost) /
         kSectorBytes;
}

void draw_axes(Drawing& drawing, const LogScale& x_of, const LogScale& y_of) {
  for (const double tick : x_of.ticks()) {
    drawing.line({x_of(tick), kRooflineTop}, {x_of(tick), kBottom}, "grid");
    drawing.text({x_of(tick), kBottom + 14}, fmt::format("{:g}", tick), "middle faint");
  }
  for (const double tick : y_of.ticks()) {
    drawing.line({kRooflineLeft, y_of(tick)}, {kRooflineRight, y_of(tick)}, "grid");
    drawing.text({kRooflineLeft - 8, y_of(tick)}, fmt::format("{:g}", tick), "end faint");
  }
  drawing.text({kRooflineLeft - 8, 10}, "GFLOP/s", "end faint");
  drawing.text({(kRooflineLeft + kRooflineRight) / 2, kBottom + 34}, "FLOP per byte",
               "middle faint");
}

Html draw(const Roofline& roof, const std::vector<Contender>& contenders, double own_intensity) {
  const double ridge = roof.arithmetic_ceiling / roof.memory_ceiling;
  const double needed_intensity = contenders.empty() ? ridge : roof.flops / roof.bytes;
  const auto [least, most] =
      std::minmax({ridge, needed_intensity, own_intensity > 0 ? own_intensity : ridge});
  const double leftmost = least / 4;
  double slowest = leftmost * roof.memory_ceiling;
  for (const Contender& each : contenders) slowest = std::min(slowest, each.rate / 2);
  const LogScale x_of(leftmost, most * 8, kRooflineLeft, kRooflineRight);
  const LogScale y_of(slowest, 2 * roof.arithmetic_ceiling, kBottom, kRooflineTop);

  Drawing drawing;
  draw_axes(drawing, x_of, y_of);
  const char* roof_classes = contenders.empty() ? "roof simulated" : "roof";
  const Point knee{x_of(ridge), y_of(roof.arithmetic_ceiling)};
  drawing.line({kRooflineLeft, y_of(leftmost * roof.memory_ceiling)}, knee, roof_classes);
  drawing.line(knee, {kRooflineRight, knee.y}, roof_classes);
  drawing.text({kRooflineLeft + 8, 10},
               fmt::format("{} roof: {} GB/s and {} GFLOP/s",
                           contenders.empty() ? "An imagined" : "The measured",
                           figure(roof.memory_ceiling), figure(roof.arithmetic_ceiling)));

  std::vector<Label> labels;
  if (own_intensity > 0) {
    const Point top{x_of(own_intensity),
                    y_of(std::min(roof.arithmetic_ceiling, own_intensity * roof.memory_ceiling))};
    drawing.line({top.x, kBottom}, top, "mark yours");
    labels.push_back({{top.x, (top.y + kBottom) / 2},
                      fmt::format("your code, counted: {} FLOP per byte", figure(own_intensity)),
                      "yours"});
  }
  for (const auto& [name, rate, classes] : contenders) {
    const Point place{x_of(needed_intensity), y_of(rate)};
    labels.push_back({place, fmt::format("{}: {} GFLOP/s", name, figure(rate)), classes});
  }
  add_labels(drawing, labels, kRooflineRight + 24);
  for (const auto& [name, rate, classes] : contenders) {
    drawing.dot({x_of(needed_intensity), y_of(rate)}, fmt::format("attempt measured {}", classes),
                name);
  }

  std::string description = "A roofline.";
  for (const Label& label : labels) description += " " + label.words + ".";
  return drawing.finish({900, kBottom + 46}, description);
}

std::string roofline_caption_of(const Roofline& roof, const Attempt* timed, double own_intensity) {
  std::string caption = "No kernel gets above the roof. ";
  if (timed != nullptr) {
    caption += fmt::format(
        "The dots were measured on the {}. They stand at the {} FLOP per byte of an answer that "
        "moves each input and output once. ",
        timed->device, figure(roof.flops / roof.bytes));
  } else {
    caption += "This one is the example of chapter 2, and no measurement. ";
  }
  if (own_intensity == 0) return caption;
  const bool is_left = own_intensity < roof.arithmetic_ceiling / roof.memory_ceiling;
  return caption +
         "The dashed upright line is simulated: your FP32 operations over the bytes of all the "
         "sectors that your warps asked for. " +
         (is_left
              ? "It meets the slope, so memory limits your code, unless the caches serve most of "
                "those sectors. Reusing what you load, and using whole sectors, move it to the "
                "right."
              : "It meets the flat part, so arithmetic limits your code before memory does.");
}

Html meter(const Attempt& timed, const Throughput& throughput) {
  const double share = throughput.rate / throughput.ceiling;
  return styled(
      "p", "meter",
      bar(share) +
          fmt::format(
              "Your last timed attempt reached {} {}, {:.0f}% of the {} measured on the {}.",
              figure(throughput.rate), throughput.unit, 100 * share, figure(throughput.ceiling),
              timed.device));
}

}  // namespace

Html roofline(const ExerciseWork& work) {
  const Attempt* timed = work.history.last_timed();
  Html html;
  if (timed != nullptr && timed->speed->throughput)
    html += meter(*timed, *timed->speed->throughput);
  if (timed != nullptr && !timed->speed->roofline) timed = nullptr;

  const double own_intensity = counted_intensity(work.history.observation);
  if (timed == nullptr && own_intensity == 0) {
    if (work.history.observation.lines.empty()) return html;
    return html + remark(
                      "A roofline sets FP32 arithmetic against loads and stores. This code has "
                      "none of the first, or leaves part of the work to tensor cores or textures, "
                      "so it has no place on one.");
  }
  const Roofline& roof = timed == nullptr ? kImagined : *timed->speed->roofline;
  const std::vector<Contender> contenders =
      timed == nullptr ? std::vector<Contender>() : contenders_of(work, *timed);
  return html + Html::element("figure",
                              draw(roof, contenders, own_intensity) +
                                  Html::element("figcaption",
                                                roofline_caption_of(roof, timed, own_intensity)));
}

}  // namespace kernelcraft::page
