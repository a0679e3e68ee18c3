#pragma once

// Chooses where an answer runs, and combines what the GPU and the simulator find.

#include <optional>

#include "judge/run/judge.hpp"

namespace kernelcraft {

// The whole verdict. With no backend asked for, it uses the GPU, or else the simulator.
Result judge_fully(const Course& course, const Exercise& exercise, const Answer& answer,
                   std::optional<Backend> backend, const Judging& judging = {});

// Adds the simulator's safety and efficiency checks to a GPU's result. Efficiency is only advice
// where a speed gate was applied. A build or correctness check that was skipped on the GPU takes
// the simulator's verdict. So does a correctness or safety check that only the simulator fails.
void add_simulated_checks(Result& on_gpu, const Result& simulated);

}  // namespace kernelcraft
