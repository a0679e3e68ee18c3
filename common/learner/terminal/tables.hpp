#pragma once

#include <string>
#include <vector>

#include "judge/catalog/exercise.hpp"
#include "judge/run/bench.hpp"
#include "learner/terminal/style.hpp"
#include "learner/workspace/progress.hpp"

namespace kernelcraft {

// One line: how many exercises and points are won.
std::string render_progress(const std::vector<Exercise>& exercises, Standings standings);

// Under the names of their chapters. The exercise `picked` has a > in front.
std::string render_list_rows(const std::vector<Exercise>& exercises, Standings standings,
                             const Style& style, const std::string& picked = "");

std::string render_list(const std::vector<Exercise>& exercises, const Standings& standings,
                        const Style& style);

std::string render_benchmarks(const std::vector<Benchmark>& benchmarks, const Style& style);

}  // namespace kernelcraft
