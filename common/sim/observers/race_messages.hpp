#pragma once

#include "sim/machine/request.hpp"
#include "sim/observers/ordering.hpp"

namespace sim {

/// Reports that nothing orders one lane of the request against an earlier access.
void report_race(Ordering& ordering, const Request& request, int lane, const AccessRecord& earlier);

/// The same where one of the two is a load that only filters an atomic, which does no harm.
void note_filter(const Request& request, const AccessRecord& earlier);

}  // namespace sim
