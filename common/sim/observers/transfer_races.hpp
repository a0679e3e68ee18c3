#pragma once

#include "sim/machine/observer.hpp"

namespace sim {

struct Device;

/// Checks a copy or fill that the host has queued against work in other streams, and records it
/// for the work that runs later.
void check_transfer(Device& device, const Transfer& transfer);

}  // namespace sim
