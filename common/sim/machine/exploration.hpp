#pragma once

#include "sim/machine/turns.hpp"

namespace sim {

struct Device;
struct Task;

/// For a program that is run only once: tries the start of a kernel under each schedule, in copies
/// of the process, and returns the first of those with the most findings. With none, that is the
/// seeded schedule.
Schedule explore(Device& device, Task& task);

}  // namespace sim
