#include "harness/efficiency.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <catch2/catch_test_macros.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/calls.hpp"
#include "harness/gpu.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

// The line with the most of something. There must be one.
template <class Measure>
SimReport::Line worst_line(const SimReport& counts, const Measure& measure) {
  return *std::ranges::max_element(
      counts.lines, {}, [&](const SimReport::Line& line) { return measure(line.counts); });
}

// How far an answer is from a limit earns it partial credit.
bool is_within(double amount, double limit) {
  std::optional<double>& excess = session().excess;
  if (limit > 0) excess = std::max(excess.value_or(0), amount / limit);
  return amount <= limit;
}

// Judges the whole call, so that a stray access outside the main loop does no harm.
Fault excess(const SimReport& counts, Traffic Counts::* kind, double factor, const char* verb,
             const char* unit) {
  const Traffic total = counts.total().*kind;
  if (is_within(ratio(total.cost, total.ideal_cost), factor)) return std::nullopt;
  const SimReport::Line line = worst_line(counts, [&](const Counts& each) {
    return static_cast<std::int64_t>((each.*kind).cost - (each.*kind).ideal_cost);
  });
  const Traffic& traffic = line.counts.*kind;
  return fmt::format(
      "{} {} {:.3g} {} a request; {:.3g} would do.\nIn all that is {:.3g} times the least, and the "
      "limit is {:.3g}.",
      line.place, verb, ratio(traffic.cost, traffic.requests), unit,
      ratio(traffic.ideal_cost, traffic.requests), ratio(total.cost, total.ideal_cost), factor);
}

}  // namespace

SimReport counts_on(Problem&& problem) {
  profile_and_exit_if_asked(problem);
  Fault fault = call_answer(problem);
  if (!fault) fault = inspect_answer(problem);
  ++session().verified_measured_calls;
  if (fault) {
    if (!session().sim_limit) session().wrong_while_measured = on_shape(problem, fault);
    SKIP("A wrong result has no efficiency.");
  }
  if (!std::exchange(session().observed_a_counted_call, true)) observe_last_call(problem);
  session().counted = session().last_call.total();
  return session().last_call;
}

SimReport baseline_counts_on(Problem&& problem) {
  const Implementation baseline(session().plan.baseline);
  Fault fault = baseline.fault();
  if (!fault) {
    renew(problem);
    fault = enter(baseline, problem);
  }
  if (!fault) fault = settle();
  if (fault) throw CourseError("The course's own baseline failed. " + *fault);
  return take_sim_report();
}

Outcome sectors_within(const SimReport& counts, double factor) {
  Fault fault = excess(counts, &Counts::global_stores, factor, "stores", "sectors");
  if (!fault) fault = excess(counts, &Counts::global_loads, factor, "loads", "sectors");
  if (fault) *fault += "\nNeighbouring threads of a warp should use neighbouring addresses.";
  return {fault};
}

Outcome bank_passes_within(const SimReport& counts, double factor) {
  Fault fault = excess(counts, &Counts::shared_loads, factor, "loads in", "passes");
  if (!fault) fault = excess(counts, &Counts::shared_stores, factor, "stores in", "passes");
  if (fault) {
    *fault +=
        "\nThreads that want different words of one bank take turns. Pad or swizzle the tile.";
  }
  return {fault};
}

Outcome lanes_at_least(const SimReport& counts, double share) {
  const auto lanes = [](const Counts& each) { return ratio(each.active_lanes, each.instructions); };
  const Counts total = counts.total();
  if (total.instructions == 0 || is_within(32 * share, lanes(total))) return {};
  const SimReport::Line line = worst_line(
      counts, [](const Counts& each) { return 32 * each.instructions - each.active_lanes; });
  return {fmt::format(
      "{} runs with {:.3g} of a warp's 32 lanes.\nOver the whole call the average is {:.3g}, and "
      "it must reach {:.3g}.\nIdle lanes cost as much time as busy ones.",
      line.place, lanes(line.counts), lanes(total), 32 * share)};
}

Outcome fills_the_gpu(const SimReport& counts, std::uint64_t least_block_threads) {
  if (counts.launches.empty()) return {"No kernel was launched."};
  const SimReport::Launch& largest = *std::ranges::max_element(
      counts.launches, {}, [](const auto& each) { return each.blocks * each.threads_per_block; });
  if (!is_within(gpu().multiprocessors, static_cast<double>(largest.blocks))) {
    return {fmt::format(
        "The largest launch has {}, and even this simulated GPU has {} SMs.\nA block runs on "
        "one SM, so the others stand idle.",
        counted(largest.blocks, "block"), gpu().multiprocessors)};
  }
  if (is_within(static_cast<double>(least_block_threads),
                static_cast<double>(largest.threads_per_block)))
    return {};
  return {fmt::format(
      "The largest launch has blocks of {} threads, and needs at least {}.\nAn SM holds only so "
      "many blocks, so small ones leave it with too few warps to hide the wait for memory.",
      largest.threads_per_block, least_block_threads)};
}

Outcome at_most(const SimReport& counts, std::uint64_t (*count)(const Counts&), std::uint64_t limit,
                std::string_view what, std::string_view advice) {
  const std::uint64_t total = count(counts.total());
  if (is_within(static_cast<double>(total), static_cast<double>(limit))) return {};
  const SimReport::Line line = worst_line(counts, count);
  return {fmt::format("The call makes {} {}, {} of them at {}. The limit is {}.\n{}", total, what,
                      count(line.counts), line.place, limit, advice)};
}

}  // namespace kernelcraft
