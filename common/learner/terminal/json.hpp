#pragma once

// The documents that --json prints. Scripts depend on them: add fields, but never change one.

#include <string>
#include <vector>

#include "judge/catalog/exercise.hpp"
#include "judge/run/bench.hpp"
#include "learner/workspace/progress.hpp"
#include "model/result.hpp"

namespace kernelcraft {

std::string result_json(const Result& result);
std::string list_json(const std::vector<Exercise>& exercises, Standings standings);
std::string bench_json(const std::vector<Benchmark>& benchmarks);
std::string error_json(const std::string& message);

}  // namespace kernelcraft
