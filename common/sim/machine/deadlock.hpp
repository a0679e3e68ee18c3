#pragma once

#include "sim/report/report.hpp"

namespace sim {

class Grid;
struct Device;

/// For threads that poll in vain. `grid` is the one that ran last, if it was a kernel.
Finding explain_deadlock(const Device& device, const Grid* grid);

}  // namespace sim
