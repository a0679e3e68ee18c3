#pragma once

// Times that the simulator has worked out from a model of a GPU. None of them is a measurement.

#include <optional>
#include <string>
#include <string_view>

#include "model/gpu_rates.hpp"

namespace kernelcraft {

struct GpuModel {
  std::string name;  // of the GPU that was measured
  GpuRates rates;
};

std::string gpu_model_json(const GpuModel& model);

// Throws std::exception with the reason if it is no model.
GpuModel parse_gpu_model(std::string_view bytes);

// One call of one implementation on the timed problem.
struct TimeEstimate {
  std::string shape{};
  double ms = 0;
  double ms_without_allocations = 0;  // whose cost varies too much to fail an answer
  bool is_rough = false;              // it rests on a guess, such as the cost of spilled registers
  std::string bound{};                // what most of the time goes to, such as "memory"
  std::string place{};                // the line that costs the most of that, as in "scan.cu:12"
  std::string why_partial{};          // if it is not empty, the time is only a lower bound
};

// An answer's speedup over the baseline.
struct Estimate {
  std::string gpu;
  double baseline_ms = 0;
  TimeEstimate answer{};
  double lowest = 0;  // the range of the speedup
  double highest = 0;
  std::optional<double> required{};
  std::optional<double> gold{};

  bool is_partial() const { return !answer.why_partial.empty(); }
  double speedup() const { return baseline_ms / answer.ms; }
  bool misses_gate() const { return required && highest < *required; }
  bool clears_gate() const { return required && lowest >= *required; }
};

// Works out the range, which is wider if the model is off by a large factor, `known_error`, for
// another answer to the same exercise. The baseline's time must be whole.
Estimate estimate_of(std::string gpu, const TimeEstimate& baseline, const TimeEstimate& answer,
                     double known_error);

// "4.30x (3.05x to 6.06x)", or "at most 0.01x"
std::string describe_speedup(const Estimate& estimate);

// "bound by memory, most of all at scan.cu:12"
std::string describe_bound(const TimeEstimate& time);

}  // namespace kernelcraft
