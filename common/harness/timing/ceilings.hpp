#pragma once

#include <optional>

#include "harness/problem.hpp"
#include "harness/timing/stopwatch.hpp"
#include "model/check.hpp"

namespace kernelcraft {

// The best rate for this kind of work that simple, ideal code reaches on this GPU, per second.
double measure_ceiling(Work::Kind kind, Stopwatch& stopwatch);

std::optional<Throughput> throughput_of(const Work& work, double ms, double ceiling);

// Measures the ceiling that `throughput` lacks. Nothing, unless the work states bytes and FLOPs.
std::optional<Roofline> roofline_of(const Work& work, const Throughput& throughput);

// Whether a rate is further above the ceiling than caches and noise can explain.
bool is_implausible(const Throughput& throughput);

}  // namespace kernelcraft
