#include "harness/timing/estimate_trial.hpp"

#include <cstdlib>

#include "harness/calls.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

std::string timed_shape;

[[noreturn]] void send_and_exit(const kernelcraft_sim_time* time) {
  session().send({.type = Event::Type::estimated, .estimate = as_estimate(timed_shape, *time)});
  std::_Exit(EXIT_SUCCESS);
}

kernelcraft_sim_time time_call(Problem& problem) {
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

TimeEstimate as_estimate(const std::string& shape, const kernelcraft_sim_time& time) {
  return {shape,
          time.ns / 1e6,
          time.ns_without_allocations / 1e6,
          time.is_rough != 0,
          time.bound,
          time.place,
          time.why_partial != nullptr ? time.why_partial : ""};
}

void estimate_and_exit(Problem& problem) {
  timed_shape = problem.shape();
  renew(problem);
  const std::size_t free_before = free_bytes();
  kernelcraft_sim_time time = time_call(problem);
  // A GPU does not time the first call, in which an answer may set up what it keeps.
  if (time.why_partial == nullptr && free_bytes() < free_before) {
    renew(problem);
    time = time_call(problem);
  }
  send_and_exit(&time);
}

}  // namespace kernelcraft
