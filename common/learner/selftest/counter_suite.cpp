// Sets the simulator's counts beside the hardware's, for the problems that efficiency checks use.

#include <algorithm>
#include <array>
#include <cmath>
#include <regex>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "judge/run/gpu_probe.hpp"
#include "judge/run/judge.hpp"
#include "learner/selftest/suites.hpp"

namespace kernelcraft {
namespace {

constexpr double kTolerance = 0.05;

constexpr std::array kExercises{"image-2d",  "reduce",         "coalescing",
                                "transpose", "bank-conflicts", "sgemm"};

struct Metric {
  const char* label;
  const char* name;  // Nsight Compute's
  Traffic Counts::* traffic;
};

constexpr std::array<Metric, 4> kMetrics{
    {{"load sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", &Counts::global_loads},
     {"store sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", &Counts::global_stores},
     {"load wavefronts", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
      &Counts::shared_loads},
     {"store wavefronts", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
      &Counts::shared_stores}}};

// Grids that are sized from the device are only alike if both devices have as many SMs.
constexpr const char* kSmCount = "device__attribute_multiprocessor_count";

// The metric's value for each kernel, from rows that end in "name","unit","value".
std::vector<double> values_of(const std::string& csv, const std::string& metric) {
  const std::regex row(fmt::format(R"re("{}","[^"]*","([0-9,.]+)")re", metric));
  std::vector<double> values;
  for (std::sregex_iterator at(csv.begin(), csv.end(), row), end; at != end; ++at) {
    values.push_back(std::stod(replace_all(at->str(1), ",", "")));
  }
  if (values.empty()) throw CourseError(fmt::format("ncu reported no {}:\n{}", metric, csv));
  return values;
}

TestOutcome compare_counts(const Course& course, const Exercise& exercise, const Answer& answer,
                           const std::string& ncu) {
  std::string metrics = kSmCount;
  for (const Metric& metric : kMetrics) metrics += fmt::format(",{}", metric.name);
  const Judging profiling{.purpose = Purpose::profile_counted,
                          .tool = {ncu, "--profile-from-start=off", "--clock-control=none", "--csv",
                                   "--print-units=base", "--metrics=" + metrics},
                          .environment = {{"LC_ALL", "C"}}};
  const std::string csv = run_test(course, exercise, answer, profiling).exit.output;
  if (contains(csv, "ERR_NVGPUCTRPERM"))
    return {Status::skipped, "This user may not read counters."};

  const std::string sms = fmt::format("{}", values_of(csv, kSmCount).front());
  const Result simulated =
      judge(course, exercise, answer,
            {.backend = Backend::sim, .environment = {{"KERNELCRAFT_SIM_SMS", sms}}});
  const auto counted = std::ranges::find_if(
      simulated.checks, [](const Check& check) { return check.counts.has_value(); });
  if (counted == simulated.checks.end()) return {Status::failed, "The simulator counted nothing."};

  TestOutcome tested{Status::passed, "simulated / measured:"};
  for (const Metric& metric : kMetrics) {
    double measured = 0;
    for (const double value : values_of(csv, metric.name)) measured += value;
    const auto predicted = static_cast<double>((*counted->counts.*metric.traffic).cost);
    if (std::abs(predicted - measured) > kTolerance * measured) tested.status = Status::failed;
    tested.detail += fmt::format(" {} {} / {};", metric.label, predicted, measured);
  }
  tested.detail.pop_back();
  return tested;
}

}  // namespace

void test_counters(const SuiteContext& context) {
  if (skips_without_gpu(context, "counts beside Nsight Compute's")) return;
  const std::optional<std::string> ncu = find_cuda_tool(context.course, "ncu");
  if (!ncu) return context.tally.add("Nsight Compute", {Status::skipped, "It is not installed."});

  const auto is_compared = [](const KnownAnswer& known) {
    return is_solution_or_starter(known) && std::ranges::count(kExercises, known.exercise->id) > 0;
  };
  for (KnownAnswer& known : compile_known_answers(context, is_compared)) {
    replace_wrong_starter(context.course, known);
    context.tally.attempt(known.name, [&] {
      return compare_counts(context.course, *known.exercise, *known.answer, *ncu);
    });
  }
}

}  // namespace kernelcraft
