// The commands that time the course's own implementations.

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "base/activity.hpp"
#include "base/cancel.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/parallel.hpp"
#include "judge/catalog/catalog.hpp"
#include "judge/compile/ninja.hpp"
#include "judge/run/bench.hpp"
#include "judge/run/calibration.hpp"
#include "judge/run/gpu_models.hpp"
#include "judge/run/gpu_probe.hpp"
#include "learner/commands/commands.hpp"
#include "learner/terminal/json.hpp"
#include "learner/terminal/tables.hpp"

namespace kernelcraft {
namespace {

// In one call, so that all cores have work. The rivals are the peers and the rungs of the ladders.
void build_for_timing(const Course& course, const std::vector<Exercise>& exercises,
                      bool with_rivals) {
  std::vector<std::string> targets;
  std::vector<std::pair<const Exercise*, fs::path>> rungs;
  const auto can_be_had = [&](const std::string& library) { return !obtain(course, library); };
  for (const Exercise& exercise : exercises) {
    if (!exercise.is_timed || !std::ranges::all_of(exercise.libraries, can_be_had)) continue;
    std::ranges::move(targets_of(course, exercise, Backend::gpu), std::back_inserter(targets));
    if (!with_rivals) continue;
    for (const fs::path& rung : rungs_of(course.root, exercise))
      rungs.emplace_back(&exercise, rung);
    if (fs::exists(exercise.peer()) &&
        std::ranges::all_of(libraries_included_by(read_file(exercise.peer())), can_be_had)) {
      targets.push_back(module_target(exercise, exercise.peer()));
    }
  }
  if (!targets.empty()) build_targets(course, targets, Showing::always);
  parallel_for(rungs.size(),
               [&](std::size_t i) { compile_rung(course, *rungs[i].first, rungs[i].second); });
}

struct Measurements {
  std::vector<Benchmark> benchmarks;
  bool is_whole = true;  // or else it was stopped, or an exercise has failed
};

// What has been measured is kept whatever happens to the rest, which is listed as not measured.
Measurements benchmark_all(const Course& course, const std::vector<std::string>& ids,
                           bool with_rivals) {
  std::vector<Exercise> exercises = select_exercises(course.root, ids);
  if (ids.empty()) std::erase_if(exercises, [](const Exercise& each) { return !each.is_timed; });

  // Asked first, so that nobody waits for a long build only to hear this.
  std::optional<std::string> why_not = probe_gpu(course);
  if (!why_not) build_for_timing(course, exercises, with_rivals);
  Measurements all;
  std::size_t begun = 0;
  for (const Exercise& exercise : exercises) {
    if (why_not) {
      all.benchmarks.push_back({exercise, "", std::nullopt, *why_not});
      continue;
    }
    Activity activity(fmt::format("Measuring {} of {}", ++begun, exercises.size()));
    activity.update(exercise.id);
    try {
      std::vector<Benchmark> rows = benchmark(course, exercise, with_rivals);
      if (with_rivals && rows.front().speed) rows.front().rungs = benchmark_rungs(course, exercise);
      std::ranges::move(rows, std::back_inserter(all.benchmarks));
    } catch (const Cancelled&) {
      why_not = "The run was stopped.";
      all.benchmarks.push_back({exercise, "", std::nullopt, *why_not});
      all.is_whole = false;
    } catch (const CourseError& error) {
      all.benchmarks.push_back({exercise, "", std::nullopt, error.what()});
      all.is_whole = false;
    }
  }
  return all;
}

}  // namespace

int bench_command(const Context& context, const std::vector<std::string>& ids, bool json) {
  if (context.host) return bench_on_host(context, ids, json);
  const auto [benchmarks, is_whole] = benchmark_all(context.course, ids, true);
  show(json ? bench_json(benchmarks) : render_benchmarks(benchmarks, context.style));
  if (!is_whole) return kExitBroken;
  return device_of(benchmarks).empty() ? kExitSkipped : kExitPassed;
}

int calibrate_command(const Context& context, const std::vector<std::string>& ids) {
  const auto [benchmarks, is_whole] = benchmark_all(context.course, ids, false);
  show(render_benchmarks(benchmarks, context.style));

  std::map<std::string, ReferenceSpeedups> speedups;
  for (const Benchmark& measured : benchmarks) {
    if (const auto& speed = measured.speed) {
      // Of several timed problems, the first stands for the exercise.
      speedups.insert({measured.exercise.id,
                       {speed->baseline.ms / speed->plain_reference->ms,
                        speed->baseline.ms / speed->fastest_reference->ms}});
    }
  }
  if (speedups.empty()) return is_whole ? kExitSkipped : kExitBroken;
  store_calibration(context.course.root, device_of(benchmarks), speedups);
  show(fmt::format("\nStored in {}.\n", shown(calibration_path(context.course.root))));
  show(fmt::format("The GPU's model is in {}.\n", shown(measure_gpu_model(context.course))));
  return is_whole ? kExitPassed : kExitBroken;
}

}  // namespace kernelcraft
