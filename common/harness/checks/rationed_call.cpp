#include "harness/checks/rationed_call.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"
#include "harness/buffers/buffer.hpp"
#include "harness/calls.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

// A string in memory that two processes share.
struct SharedFault {
  void set(const Fault& fault) {
    is_set = fault.has_value();
    if (fault) fault->copy(text.data(), text.size() - 1);
  }
  Fault get() const { return is_set ? Fault(text.data()) : std::nullopt; }

  bool is_set;
  std::array<char, 8192> text;
};

constexpr std::array kKeptFaults{&Session::stray_write, &Session::changed_input,
                                 &Session::sim_findings, &Session::sim_limit, &Session::sim_notes};

// What the copy of the process leaves behind. It starts as zeros.
struct Testimony {
  bool is_complete;
  bool device_lost;
  CallSigns signs;
  SharedFault fault;
  SharedFault course_error;
  std::array<SharedFault, kKeptFaults.size()> kept;
};

Testimony* testimony = nullptr;
const Problem* tried_problem = nullptr;

[[noreturn]] void end_copy() {
  const Session& seen = session();
  for (std::size_t i = 0; i < kKeptFaults.size(); ++i)
    testimony->kept.at(i).set(seen.*kKeptFaults.at(i));
  testimony->device_lost = seen.device_lost;
  testimony->signs.progress = progress_of_call();
  testimony->is_complete = true;
  std::fflush(stdout);
  std::_Exit(EXIT_SUCCESS);
}

// The simulator cannot go on without the blocks that it left out. All that can be wrong by now is
// what it has found, and a launch that was refused.
[[noreturn]] void stop_early(const char* report) {
  note_findings(*tried_problem, parse_sim_report(report));
  if (const cudaError_t error = cudaPeekAtLastError(); error != cudaSuccess) {
    testimony->fault.set(explain_answer_error(error));
    session().send({Event::Type::faulted});
  }
  session().send({Event::Type::returned});
  testimony->signs.was_stopped = true;
  end_copy();
}

Fault judge_all_blocks(const Problem& problem) {
  testimony->signs.ran_whole = writes_to(nullptr).ran_whole != 0;  // this lifts the ration
  return inspect_answer(problem);
}

// What the buffers tell of a call that may have left out blocks.
Fault judge_sample(const Problem& problem) {
  const std::vector<Buffer*>& buffers = problem.buffers();
  const auto first_of = [&](Fault (Buffer::*check)() const) -> Fault {
    for (const Buffer* buffer : buffers) {
      if (Fault fault = (buffer->*check)()) {
        session().send({Event::Type::faulted});
        return fault;
      }
    }
    return std::nullopt;
  };

  std::ranges::for_each(buffers, &Buffer::take_stock);
  if (Fault fault = first_of(&Buffer::unread_part)) return fault;
  const kernelcraft_sim_writes call = writes_to(nullptr);
  CallSigns& signs = testimony->signs;
  signs.ran_whole = call.ran_whole != 0;
  signs.looks_short = std::ranges::any_of(buffers, &Buffer::looks_short);
  signs.looks_unread = std::ranges::any_of(buffers, &Buffer::looks_unread);
  // With wrong values, all that can be judged is what does not depend on them.
  if (call.has_wrong_values == 0 || std::ranges::any_of(buffers, &Buffer::is_known_in_parts)) {
    if (Fault fault = inspect_answer(problem)) return fault;
  }
  // A wrong output says more than this can.
  return first_of(&Buffer::unread_results);
}

[[noreturn]] void run_copy(Problem& problem, const CallTerms& terms) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    set_schedule(terms.schedule);
    renew(problem);
    tried_problem = &problem;
    const bool makes_sums = std::ranges::any_of(problem.buffers(), &Buffer::counts_to_its_end);
    set_ration({.way = terms.way,
                .steps = terms.steps,
                .steps_for_last_blocks = terms.steps_for_last_blocks,
                .grows_evenly = problem.grows_evenly() ? 1 : 0,
                .follows_partial_results = makes_sums ? 1 : 0,
                .guesses = terms.guesses ? 1 : 0,
                .stop = stop_early});
    Fault fault = call_renewed(problem);
    testimony->signs.has_handshakes =
        session().last_call.communication() == Communication::handshakes;
    // After a kernel has crashed, the buffers can no longer be reached.
    if (!fault && !terms.guesses && terms.way != KERNELCRAFT_SIM_SURVEY) {
      fault = terms.way == KERNELCRAFT_SIM_ALL_BLOCKS ? judge_all_blocks(problem)
                                                      : judge_sample(problem);
    }
    testimony->fault.set(fault);
  } catch (const std::exception& error) {
    testimony->course_error.set(error.what());
  }
  end_copy();
}

// If the answer ends or crashes the copy, it would have done the same to this process.
[[noreturn]] void end_likewise(int status) {
  if (WIFSIGNALED(status)) {
    std::signal(WTERMSIG(status), SIG_DFL);
    std::raise(WTERMSIG(status));
  }
  std::_Exit(WEXITSTATUS(status));
}

}  // namespace

RationedCall call_with_ration(Problem& problem, const CallTerms& terms) {
  static void* const shared =
      mmap(nullptr, sizeof(Testimony), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw CourseError("The test is short of memory.");
  testimony = std::construct_at(static_cast<Testimony*>(shared));
  std::fflush(nullptr);
  const pid_t copy = fork();
  if (copy < 0) throw CourseError("The test cannot start a process for a large problem.");
  if (copy == 0) run_copy(problem, terms);
  int status = 0;
  while (waitpid(copy, &status, 0) < 0 && errno == EINTR) continue;
  if (!testimony->is_complete) end_likewise(status);
  if (const Fault error = testimony->course_error.get()) throw CourseError(*error);

  Session& seen = session();
  for (std::size_t i = 0; i < kKeptFaults.size(); ++i)
    seen.*kKeptFaults.at(i) = testimony->kept.at(i).get();
  seen.device_lost = testimony->device_lost;
  seen.draw_key();  // the copy has used it
  return {testimony->fault.get(), testimony->signs};
}

}  // namespace kernelcraft
