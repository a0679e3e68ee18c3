#pragma once

// How many samples a speed check takes, and what it makes of them.

#include <vector>

#include "model/check.hpp"

namespace kernelcraft {

// The median and the spread of at least one time.
Timing summarize(std::vector<double> times_ms);

// Whether an implementation that has taken these times is too slow to take part in every round.
bool has_had_its_share(const std::vector<double>& times_ms);

// Whether noise could put the result on the other side of the pass or the gold mark.
bool is_too_close_to_call(const Speed& speed);

// Whether a timed call must have its outputs verified. Verifying every call would take seconds.
// Verifying each that is clearly the fastest so far means that an answer is never credited with
// a time much below one in which it was seen to be right.
bool must_verify(double ms, double fastest_verified_ms);

}  // namespace kernelcraft
