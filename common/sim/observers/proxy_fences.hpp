// The copy engine and wgmma reach shared memory by another way than threads do: the "async proxy".
// It sees what threads have stored only after a fence between the two.
#pragma once

#include "sim/observers/ordering.hpp"

namespace sim {

/// For a read of shared memory by a bulk copy or a wgmma, after check_races.
void check_proxy_fence(Ordering& ordering, const Request& request);

}  // namespace sim
