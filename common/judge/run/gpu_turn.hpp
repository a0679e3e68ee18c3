#pragma once

#include <functional>

#include "judge/course.hpp"

namespace kernelcraft {

// Calls `start`, which runs `test`, while no other check on this machine uses the GPU that `test`
// will see. A turn lasts as long as the whole process, because its untimed cases and its memory
// would disturb another's timing too. The wait comes before the process and its time limits.
// Needs gpu-probe to be built.
Exit in_gpu_turn(const Course& course, const Command& test, const std::function<Exit()>& start);

}  // namespace kernelcraft
