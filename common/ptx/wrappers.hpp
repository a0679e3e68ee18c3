#pragma once

#include "ptx/syntax.hpp"

namespace sim::ptx {

/// With -G, even atomicAdd and __shfl_sync are calls. This puts such functions in the place of
/// their calls, and on the callers' lines, as the optimiser would. It takes only small functions of
/// scalars that call no others in the end, and all of whose lines are in files that pass the test.
void inline_wrappers(Unit& unit, bool (*has_wrappers)(std::string_view path));

}  // namespace sim::ptx
