#include "harness/calls.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/buffers/buffer.hpp"
#include "harness/buffers/host_memory.hpp"
#include "harness/buffers/mismatches.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/device/leaks.hpp"
#include "harness/gpu.hpp"
#include "harness/pretended_gpu.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"

// Every runtime has these, but their header is a separate package that small installs lack.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace kernelcraft {

namespace {

void note_simulation(const Problem& problem) {
  const Session& seen = session();
  note_findings(problem, take_sim_report());
  // Unless a check counts one, the call that does the most shows best what the answer is like.
  if (!seen.plan.observes || seen.observed_a_counted_call) return;
  if (seen.last_call.total().instructions > total_of(seen.observed.lines).instructions) {
    observe_last_call(problem);
  }
}

// Where the simulator ran a sample of the blocks, a test that needs a whole output cannot tell.
Fault verify_what_is_known(const Problem& problem) try {
  const auto has_nothing_to_compare = [](const Buffer* buffer) {
    return buffer->is_read_only() || buffer->is_unknown();
  };
  const std::vector<Buffer*>& buffers = problem.buffers();
  const bool is_blind = std::ranges::all_of(buffers, has_nothing_to_compare) &&
                        !std::ranges::all_of(buffers, &Buffer::is_read_only);
  return is_blind ? problem.verify_sample() : problem.verify();
} catch (const Buffer::OnlyPartlyKnown&) {
  return std::nullopt;
}

// What the simulator saw in the call explains more than a guess from the values can.
std::string with_known_cause(std::string fault) {
  const std::vector<std::string>& findings = session().last_call.findings;
  if (findings.empty()) return fault;
  const std::size_t guess = std::min(fault.find(kLikelyCause), fault.size());
  const std::size_t end = std::min(fault.find('\n', guess + 1), fault.size());
  const std::string_view finding = split_lines(findings.front()).front();
  // That guess agrees with such a finding, and says it in the terms of the task.
  if (contains(fault, "as garbage") && contains(finding, "uninitialized-read")) return fault;
  return fault.replace(guess, end - guess, fmt::format("{}{}", kLikelyCause, finding));
}

}  // namespace

void note_findings(const Problem& problem, SimReport report) {
  constexpr std::size_t kMostFindings = 3;
  Session& seen = session();
  seen.last_call = std::move(report);
  std::vector<std::string> findings = seen.last_call.findings;
  findings.resize(std::min(findings.size(), kMostFindings));
  if (!findings.empty()) seen.send({Event::Type::faulted});
  if (!seen.sim_findings && !findings.empty()) {
    seen.sim_findings = fmt::format("With {}:\n{}", problem.shape(), join(findings, "\n\n"));
  }
  if (!seen.sim_notes && !seen.last_call.notes.empty())
    seen.sim_notes = join(seen.last_call.notes, "\n");
  const std::vector<std::string>& limits = seen.last_call.unsupported;
  if (!seen.sim_limit && !limits.empty()) seen.sim_limit = limits.front();
}

void observe_last_call(const Problem& problem) {
  session().observed.problem = problem.shape();
  session().observed.lines = session().last_call.lines;
}

InAnswer::InAnswer(const std::string& shape) {
  const Session& seen = session();
  if (seen.plan.marks_calls) {
    fmt::print("{}", kCallMark);
    std::fflush(stdout);
  }
  seen.send({.type = Event::Type::calling, .text = shape, .stands_alone = seen.is_in_trial});
  note_call_begun(shape);
}

InAnswer::~InAnswer() {
  note_call_ended();
  session().send({Event::Type::returned});
}

void renew(Problem& problem) {
  problem.refresh(session().draw_key());
  require_cuda(cudaDeviceSynchronize(), "prepare the inputs");
  take_sim_report();  // what the harness did is not the answer's doing
}

Fault enter(const Implementation& implementation, Problem& problem, cudaStream_t stream) {
  try {
    const HostMemoryLimit limit(std::ranges::any_of(problem.buffers(), &Buffer::is_huge));
    problem.call(implementation, stream);
    return std::nullopt;
  } catch (const CourseError&) {
    throw;
  } catch (const std::exception& error) {
    return fmt::format("threw an exception: {}", error.what());
  } catch (...) {
    return "threw an exception.";
  }
}

Fault settle() {
  // The error stays until after the wait, in which the simulator may end a large trial.
  const cudaError_t launched = cudaPeekAtLastError();
  const cudaError_t finished = cudaDeviceSynchronize();
  cudaGetLastError();
  if (finished != cudaSuccess) {
    session().device_lost = true;
    return explain_answer_error(finished);
  }
  if (launched != cudaSuccess) return explain_answer_error(launched);
  return std::nullopt;
}

Fault call_renewed(Problem& problem) {
  const InAnswer running(problem.shape());
  session().answer_has_stream = false;
  forget_pretended_refusal();
  cudaStream_t stream = session().calls_made++ % 2 == 0 ? gpu().stream : gpu().other_stream;
  begin_call_in(stream);
  const Fault thrown = enter(*session().answer, problem, stream);
  end_call_in(session().answer_has_stream ? stream : nullptr);
  const Fault left_behind = settle();
  note_simulation(problem);
  if (left_behind || thrown) session().send({Event::Type::faulted});
  return left_behind ? left_behind : thrown;
}

Fault call_answer(Problem& problem) {
  renew(problem);
  return call_renewed(problem);
}

Fault inspect_answer(const Problem& problem) {
  Session& seen = session();
  ++seen.inspected_calls;
  const std::pair known(seen.stray_write, seen.changed_input);
  for (const Buffer* buffer : problem.buffers()) {
    if (!seen.stray_write) seen.stray_write = on_shape(problem, buffer->stray_write());
    if (!seen.changed_input) seen.changed_input = on_shape(problem, buffer->changed_input());
  }
  Fault fault = verify_what_is_known(problem);
  if (fault || known != std::pair(seen.stray_write, seen.changed_input))
    seen.send({Event::Type::faulted});
  // A test may compare an output and then accept it all the same.
  const auto& mismatch = seen.last_mismatch;
  if (fault && !seen.observed.wrong && mismatch && contains(*fault, mismatch->fault)) {
    seen.observed.wrong = mismatch->map;
    seen.observed.wrong->problem = problem.shape();
  }
  return fault ? with_known_cause(*fault) : fault;
}

Fault on_shape(const Problem& problem, const Fault& fault) {
  return fault ? Fault(fmt::format("With {}: {}", problem.shape(), *fault)) : fault;
}

void profile_and_exit_if_asked(Problem& problem) {
  const Purpose purpose = session().plan.purpose;
  if (purpose != Purpose::profile && purpose != Purpose::profile_counted) return;
  Fault fault = call_answer(problem);
  if (!fault) {
    renew(problem);
    cudaProfilerStart();
    enter(*session().answer, problem);
    fault = settle();
    cudaProfilerStop();
  }
  if (!fault) fault = problem.verify();
  if (fault) fmt::print(stderr, "The answer is wrong. {}\n", *on_shape(problem, fault));
  std::exit(fault ? EXIT_FAILURE : EXIT_SUCCESS);  // not _Exit: profilers save their data at exit
}

}  // namespace kernelcraft
