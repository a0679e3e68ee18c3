#include "model/gate.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "base/text.hpp"

namespace kernelcraft {
namespace {

constexpr double kShareOfReference = 0.8;
constexpr double kLowestGate = 1.2;  // below this, noise could pass a starter
constexpr double kGoldMargin = 1.1;

Gate no_gate(std::string why) { return {std::nullopt, std::nullopt, std::move(why)}; }

std::string why_uncalibrated(const Plan& plan, const std::string& gpu_name) {
  std::vector<std::string> graders;
  graders.reserve(plan.calibration.size());
  for (const auto& [name, speedups] : plan.calibration) graders.push_back(name);
  return fmt::format(
      "This copy of the course has no figures for the {}, so the speedup is only advice.{}",
      gpu_name, graders.empty() ? "" : " Speed is graded on: " + join(graders, ", ") + ".");
}

}  // namespace

Gate choose_gate(const Plan& plan, const std::string& gpu_name,
                 std::optional<ReferenceSpeedups> measured) {
  if (!plan.min_speedup) return no_gate("This exercise has no speed gate. The time is advice.");
  if (!measured) {
    const auto stored = plan.calibration.find(gpu_name);
    if (stored == plan.calibration.end()) return no_gate(why_uncalibrated(plan, gpu_name));
    measured = stored->second;
  }
  const double required = std::min(*plan.min_speedup, kShareOfReference * measured->plain);
  if (required < kLowestGate) {
    return no_gate(fmt::format(
        "On the {} even the reference gains only {:.2f}x, too little to tell a good answer from "
        "noise.",
        gpu_name, measured->plain));
  }
  return {required, std::max(required, measured->fastest / kGoldMargin), ""};
}

}  // namespace kernelcraft
