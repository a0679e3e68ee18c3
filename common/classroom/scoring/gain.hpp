#pragma once

// How far an answer has come from the code that was supplied, on the way to the exercise's goal.

#include <optional>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace kernelcraft {

struct Gain {
  double share = 0;  // 0 for no better than the supplied code, and 1 at the gate or the limits
  std::string working;
};

// `supplied` are the verdicts on those of the starter and the baseline that are right.

// By the measured time, where the answer met a speed gate or missed it.
Gain measured_gain(const Speed& speed, const std::vector<Result>& supplied);

// By an estimate whose whole range lies on one side of the gate.
Gain estimated_gain(const Estimate& estimate);

// By the efficiency checks. Nothing if they cannot tell the answer from the supplied code.
std::optional<Gain> counted_gain(const Result& result, const std::vector<Result>& supplied);

}  // namespace kernelcraft
