#include "harness/timing/estimate_trial.hpp"

#include <cstdlib>

#include "harness/calls.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

std::string timed_shape;

// The runner keeps the last that it gets.
void send_estimate(const kernelcraft_sim_time& time) {
  session().send(
      {.type = Event::Type::estimated,
       .estimate = TimeEstimate{timed_shape, time.ns / 1e6, time.ns_without_allocations / 1e6,
                                time.is_rough != 0, time.bound, time.place,
                                time.why_partial != nullptr ? time.why_partial : ""}});
}

[[noreturn]] void send_and_exit(const kernelcraft_sim_time* time) {
  send_estimate(*time);
  std::_Exit(EXIT_SUCCESS);
}

kernelcraft_sim_time time_call(Problem& problem) {
  renew(problem);
  begin_timing(session().plan.estimate_steps, send_and_exit);
  const Fault thrown = enter(*session().answer, problem);
  const bool has_failed = thrown || cudaGetLastError() != cudaSuccess;
  kernelcraft_sim_time time = end_timing();
  if (has_failed && time.why_partial == nullptr)
    time.why_partial = "a call failed at the timed size";
  return time;
}

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  return free;
}

}  // namespace

void present_modelled_gpu() { present_gpu(*session().plan.rates); }

void estimate_and_exit(Problem& problem) {
  timed_shape = problem.shape();
  renew(problem);
  const std::size_t free_before = free_bytes();
  kernelcraft_sim_time time = time_call(problem);
  // A GPU does not time the first call, in which an answer may set up what it keeps.
  if (time.why_partial == nullptr && free_bytes() < free_before) time = time_call(problem);
  send_and_exit(&time);
}

}  // namespace kernelcraft
