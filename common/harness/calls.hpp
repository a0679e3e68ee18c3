#pragma once

// The steps of calling an implementation, shared by the correctness and the speed checks.

#include <string>

#include "harness/fault.hpp"
#include "harness/gpu.hpp"
#include "harness/implementation.hpp"
#include "harness/problem.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {

// Tells the runner that the answer's code is running, so that it can apply the time limit and
// say where a crash happened.
class InAnswer {
 public:
  explicit InAnswer(const std::string& shape);
  InAnswer(const InAnswer&) = delete;
  InAnswer& operator=(const InAnswer&) = delete;
  ~InAnswer();
};

// Gives the problem fresh inputs and poisoned outputs, and leaves the device idle.
void renew(Problem& problem);

// Calls an implementation without waiting for the device. An exception is its fault.
Fault enter(const Implementation& implementation, Problem& problem,
            cudaStream_t stream = gpu().stream);

// Waits for the whole device. An error that is left behind is the implementation's fault.
Fault settle();

// enter() and settle() for the answer, which gets each of two streams in turn.
Fault call_renewed(Problem& problem);

// The same after renew().
Fault call_answer(Problem& problem);

// Keeps the findings of the first call that has any: later calls would repeat them.
void note_findings(const Problem& problem, SimReport report);

// Keeps the counts of the answer's last call as the ones to show.
void observe_last_call(const Problem& problem);

// Notes stray writes and changed inputs in the session, then verifies the outputs.
Fault inspect_answer(const Problem& problem);

// Starts a fault with the shape that it happened on.
Fault on_shape(const Problem& problem, const Fault& fault);

// Under a profiler: makes one warm-up call and one recorded call, then ends the process.
void profile_and_exit_if_asked(Problem& problem);

}  // namespace kernelcraft
