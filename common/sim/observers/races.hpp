#pragma once

#include "sim/observers/ordering.hpp"

namespace sim {

/// Checks one part of a request against earlier accesses, and records it.
void check_races(Ordering& ordering, const Request& request, const Effect& effect);

/// Call just before a barrier of the whole block opens.
void settle_unrecorded_reads(Ordering& ordering, Block& block);

}  // namespace sim
