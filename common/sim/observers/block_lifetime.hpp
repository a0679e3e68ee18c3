// Shared memory exists only while its block runs. Other blocks and bulk copies must be known to
// come after the block's start and before its end, whichever order this run happened to have.
#pragma once

#include <map>

#include "sim/memory/history.hpp"

namespace sim {

class Block;
class Ordering;
class Request;

struct Visit {
  AccessRecord access;
  u32 arrivals;  ///< How often the visitor had arrived at the cluster's barrier.
};

/// The last access of each warp or agent from outside the block.
using Visits = std::map<u32, Visit>;

void note_visit(Ordering& ordering, const Request& request, const AccessRecord& access);

/// Call when the block's last thread exits.
void check_visits_are_over(Ordering& ordering, const Block& block);

}  // namespace sim
