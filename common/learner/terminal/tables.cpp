#include "learner/terminal/tables.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"

namespace kernelcraft {
namespace {

std::string render_state(const Standing& standing, const Style& style) {
  if (standing.is_outdated) return style.of(Status::skipped, "check?");
  if (standing.gold) return style.gold("gold  ");
  if (standing.state == State::todo) return style.dim("todo  ");
  return style.of(standing.state == State::passed ? Status::passed : Status::failed,
                  name_of(standing.state));
}

template <class... Cells>
std::string benchmark_row(const Cells&... cells) {
  return fmt::format("{:<16}{:>10}{:>9}{:>9}{:>9}{:>7}{:>9}{:>9}{:>9}  {}\n", cells...);
}

std::string render_benchmark(const Benchmark& benchmark) {
  const std::string& id = benchmark.exercise.id;
  if (!benchmark.speed) return fmt::format("{:<16}{}\n", id, benchmark.why_unmeasured);

  const Speed& speed = *benchmark.speed;
  const double ms = speed.fastest_reference->ms;
  const std::optional<Throughput> rate = benchmark.reference_throughput();
  return benchmark_row(id, figure(speed.baseline.ms), figure(speed.plain_reference->ms), figure(ms),
                       figure(speed.baseline.ms / ms) + "x",
                       speed.required ? figure(*speed.required) + "x" : "-",
                       rate ? fmt::format("{:.0f}%", 100 * rate->rate / rate->ceiling) : "-",
                       speed.peer ? figure(speed.peer->ms) : "-",
                       speed.peer ? fmt::format("{:.2f}", speed.peer->ms / ms) : "-",
                       speed.peer ? benchmark.exercise.peer_name : benchmark.why_unmeasured);
}

}  // namespace

std::string render_progress(const std::vector<Exercise>& exercises, Standings standings) {
  int passed = 0;
  int gold = 0;
  int outdated = 0;
  int points = 0;
  int all_points = 0;
  for (const Exercise& exercise : exercises) {
    const Standing& standing = standings[exercise.id];
    all_points += exercise.points;
    if (standing.state != State::passed) continue;
    ++passed;
    points += exercise.points;
    if (standing.gold) ++gold;
    if (standing.is_outdated) ++outdated;
  }
  std::string score = fmt::format("{} of {} exercises passed, {} with gold; {} of {} points.\n",
                                  passed, exercises.size(), gold, points, all_points);
  if (outdated == 0) return score;
  return score +
         fmt::format("{} changed since you passed. Check again where the list says \"check?\".\n",
                     counted(outdated, "exercise"));
}

std::string render_list_rows(const std::vector<Exercise>& exercises, Standings standings,
                             const Style& style, const std::string& picked) {
  std::string text;
  std::string chapter;
  for (const Exercise& exercise : exercises) {
    if (exercise.chapter != chapter) text += style.bold(chapter = exercise.chapter) + "\n";
    text += fmt::format("{} {}  {:<20} {:>3}  {}\n", exercise.id == picked ? '>' : ' ',
                        render_state(standings[exercise.id], style), exercise.id, exercise.points,
                        exercise.title);
  }
  return text;
}

std::string render_list(const std::vector<Exercise>& exercises, const Standings& standings,
                        const Style& style) {
  return render_list_rows(exercises, standings, style) + "\n" +
         render_progress(exercises, standings);
}

std::string render_benchmarks(const std::vector<Benchmark>& benchmarks, const Style& style) {
  std::string text;
  if (const std::string device = device_of(benchmarks); !device.empty()) {
    text = style.bold(device) + ": median times in ms, with a cold L2 cache\n\n" +
           benchmark_row("exercise", "baseline", "plain", "fastest", "speedup", "gate", "ceiling",
                         "peer", "vs peer", "");
  }
  for (const Benchmark& benchmark : benchmarks) {
    text += render_benchmark(benchmark);
    const auto is_sibling = [&](const Benchmark& other) {
      return &other != &benchmark && other.exercise.id == benchmark.exercise.id;
    };
    if (benchmark.speed && std::ranges::any_of(benchmarks, is_sibling)) {
      text += style.dim("  with " + benchmark.speed->shape) + "\n";
    }
    for (const Rung& rung : benchmark.rungs) {
      const std::string outcome = rung.speed ? figure(rung.speed->speedup()) + "x" : "no time";
      text += style.dim(fmt::format("{:>53}  {}", outcome, rung.source)) + "\n";
    }
  }
  return text;
}

}  // namespace kernelcraft
