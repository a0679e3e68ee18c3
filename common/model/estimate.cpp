#include "model/estimate.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "base/terminal.hpp"
#include "model/json.hpp"

namespace kernelcraft {
namespace {

constexpr int kModelSchema = 1;

// An estimate within this factor neither fails an answer that meets its gate, nor passes one that
// reaches only half of it. No other factor does both.
constexpr double kUsualError = 1.41;
constexpr double kRoughError = 2;
constexpr double kMarginOnKnownError = 1.15;

// Far beyond any GPU. The simulator makes whole numbers of these, and sizes problems by them.
struct Limit {
  double GpuRates::* value;
  double least, most;
};
constexpr Limit kAnyRate{nullptr, 1e-6, 1e9};
constexpr std::array kLimits{
    Limit{&GpuRates::capability, 75, 999},
    Limit{&GpuRates::multiprocessors, 1, 1024},
    Limit{&GpuRates::threads_per_sm, 1024, 8192},
    Limit{&GpuRates::blocks_per_sm, 1, 128},
    Limit{&GpuRates::shared_bytes_per_sm, 64 << 10, 1 << 20},
    Limit{&GpuRates::l2_bytes, 1 << 18, 1 << 30},
};

double rate_in(const Json& rates, const RateField& field) {
  Limit limit = kAnyRate;
  for (const Limit& each : kLimits) {
    if (each.value == field.value) limit = each;
  }
  const auto found = rates.find(field.name);
  if (found == rates.end()) throw std::invalid_argument(fmt::format("it lacks {}", field.name));
  if (!found->is_number() || *found < limit.least || *found > limit.most) {
    throw std::invalid_argument(
        fmt::format("{} must be a number from {} to {}", field.name, limit.least, limit.most));
  }
  return *found;
}

}  // namespace

std::string gpu_model_json(const GpuModel& model) {
  return json_document({{"schema", kModelSchema}, {"gpu", model.name}, {"rates", model.rates}});
}

GpuModel parse_gpu_model(std::string_view bytes) {
  const Json document = parse_stored_json(bytes);
  if (!document.contains("schema") || !document.contains("gpu") || !document.contains("rates"))
    throw std::invalid_argument("a model has the keys schema, gpu and rates");
  if (document["schema"].get<int>() > kModelSchema)
    throw std::invalid_argument("it is from a later Kernelcraft");
  GpuModel model{document["gpu"], {}};
  for (const RateField& field : kRateFields)
    model.rates.*field.value = rate_in(document["rates"], field);
  return model;
}

Estimate estimate_of(std::string gpu, const TimeEstimate& baseline, const TimeEstimate& answer,
                     double known_error) {
  const double error = std::max(baseline.is_rough || answer.is_rough ? kRoughError : kUsualError,
                                kMarginOnKnownError * known_error);
  Estimate estimate{std::move(gpu), baseline.ms, answer};
  if (!estimate.is_partial()) estimate.lowest = baseline.ms_without_allocations / answer.ms / error;
  estimate.highest = baseline.ms / answer.ms_without_allocations * error;
  return estimate;
}

std::string describe_speedup(const Estimate& estimate) {
  if (estimate.is_partial()) return fmt::format("at most {}x", figure(estimate.highest));
  return fmt::format("{}x ({}x to {}x)", figure(estimate.speedup()), figure(estimate.lowest),
                     figure(estimate.highest));
}

std::string describe_bound(const TimeEstimate& time) {
  return fmt::format("bound by {}{}{}", time.bound, time.place.empty() ? "" : ", most of all at ",
                     time.place);
}

}  // namespace kernelcraft
