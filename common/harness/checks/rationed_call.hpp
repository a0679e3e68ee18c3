// One call of the answer on the simulator, with a ration of warp instructions. It runs in a copy of
// the process, since the simulator may have to end it at any point.
#pragma once

#include "harness/problem.hpp"
#include "sim/control.h"

namespace kernelcraft {

struct CallTerms {
  kernelcraft_sim_way way;
  const char* schedule;
  std::uint64_t steps;
  std::uint64_t steps_for_last_blocks = 0;
  bool guesses = false;
};

// What suggests that another call would show more.
struct CallSigns {
  kernelcraft_sim_progress progress;
  bool ran_whole;
  bool was_stopped;  // before the answer had returned
  bool has_handshakes;
  bool looks_short;   // see Buffer
  bool looks_unread;  // likewise
};

struct RationedCall {
  Fault fault;
  CallSigns signs;
};

RationedCall call_with_ration(Problem& problem, const CallTerms& terms);

}  // namespace kernelcraft
