#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/estimate.hpp"
#include "model/sim_report.hpp"

namespace kernelcraft {

enum class Kind { build, correctness, safety, efficiency, speed };
enum class Status { passed, failed, skipped };
enum class Backend { gpu, sim };

std::string_view name_of(Kind kind);
std::string_view name_of(Status status);
std::string_view name_of(Backend backend);
std::optional<Kind> kind_named(std::string_view name);

// The median time of one implementation.
struct Timing {
  double ms = 0;
  double spread = 0;  // the interquartile range, as a share of the median
  int samples = 0;
};

// A rate beside the best that this GPU was measured to reach.
struct Throughput {
  double rate = 0;
  double ceiling = 0;
  std::string unit;
};

// The least that the timed problem needs of memory and of arithmetic, and this GPU's best at each.
struct Roofline {
  double bytes = 0;
  double flops = 0;
  double memory_ceiling = 0;      // GB/s
  double arithmetic_ceiling = 0;  // GFLOP/s
};

struct Speed {
  std::string shape;  // of the timed problem
  Timing baseline;
  Timing answer;
  std::optional<Timing> plain_reference;
  std::optional<Timing> fastest_reference;
  std::optional<Timing> peer;
  std::optional<double> required;  // the speedup that passes; none where there is no gate
  std::optional<double> gold;      // the speedup that earns gold
  std::optional<Throughput> throughput;
  std::optional<Roofline> roofline;
  bool implausible = false;  // faster than the hardware allows

  // Over all repeats of the measurement, of which the figures above are the last.
  int repeats = 1;
  int flips = 0;  // repeats whose verdict differs from the first one's
  double lowest_speedup = 0;
  double highest_speedup = 0;

  double speedup() const { return baseline.ms / answer.ms; }
  bool passes() const { return required && speedup() >= *required; }
  bool earns_gold() const { return passes() && gold && speedup() >= *gold; }
};

// Why a check is skipped when it depends on one that failed.
inline constexpr const char* kEarlierFailure = "Not run, because another check failed.";

// Why a check that sums up other calls is skipped when there were none. No case is left out then.
inline constexpr const char* kNothingToSumUp = "No call was made that could show it.";

// The name of the check that reports what the simulator's checkers found.
inline constexpr const char* kSimulatedSafety = "has no races or bad accesses (simulated)";

// The name of the check that a result has only if it failed: memory ran out through a leak.
inline constexpr const char* kFreesItsMemory = "frees the memory that it allocates";

// The name of the check that a result has only if it failed: the referee found other outputs.
inline constexpr const char* kConfirmedOutputs = "leaves the outputs that its test reported";

// The name of the check that a result has only if the answer was stopped at a grader's limit.
inline constexpr const char* kWithinLimits = "stays within the grader's limits";

struct Check {
  Kind kind = Kind::build;
  std::string name;
  Status status = Status::skipped;
  std::string message{};
  std::optional<Speed> speed{};
  std::optional<Counts> counts{};  // what an efficiency check counted
  bool is_advice = false;          // skipped, because a measured time decides instead
  bool needs_review = false;       // skipped, because the simulator could not execute the answer
  std::optional<double>
      excess{};  // of an efficiency check: its worst count over that count's limit
  std::optional<Estimate> estimate{};  // of a speed check on the simulator
};

}  // namespace kernelcraft
