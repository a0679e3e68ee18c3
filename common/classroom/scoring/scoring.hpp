#pragma once

#include "classroom/gradebook.hpp"

namespace kernelcraft {

// Turns a mark's verdict into points that are earned, lost or pending, and says how. `supplied` are
// the verdicts on the starter, and then on the baseline if that is another file.
void award_points(Mark& mark, const AssignedExercise& assigned, const std::vector<Result>& supplied,
                  WithoutGpu without_gpu);

}  // namespace kernelcraft
