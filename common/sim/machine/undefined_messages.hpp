// Says where an undefined value came from, and what would have set it.
#pragma once

#include "sim/machine/warp.hpp"

namespace sim {

/// Reports the use of an undefined value that came from `origin`: a load, a shuffle, or one of a
/// routine's unset registers. `use` completes "the value ...".
void report_undefined(Warp& warp, const Instruction& origin, int lane, const char* use);

/// Reports what the source of a kernel shows. Running it does not, where the compiler has folded
/// the variable away.
void report_variables_never_set(Device& device, const std::string& kernel);

}  // namespace sim
