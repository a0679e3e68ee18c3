#pragma once

// How the simulator judges the problems of a case that is tagged [large].
//
// It checks bounds but no races, and has a ration of instructions for each call. A launch that
// would need more runs a sample of its blocks, and then only what those wrote is compared.

#include "harness/fault.hpp"
#include "harness/problem.hpp"

namespace kernelcraft {

// Holds for as long as such a case runs, on either back end.
class LargeCase {
 public:
  LargeCase();
  LargeCase(const LargeCase&) = delete;
  LargeCase& operator=(const LargeCase&) = delete;
  ~LargeCase();
};

bool needs_ration(const Problem& problem);

// Calls the answer and inspects what it did, in a copy of this process.
Fault try_with_ration(Problem& problem);

}  // namespace kernelcraft
