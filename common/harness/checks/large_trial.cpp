#include "harness/checks/large_trial.hpp"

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

#include <fmt/format.h>

#include "base/error.hpp"
#include "harness/buffers/buffer.hpp"
#include "harness/calls.hpp"
#include "harness/cuda_errors.hpp"
#include "harness/gpu.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"
#include "model/long_blocks.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kUsualCapacity = std::size_t{4} << 30;
constexpr std::size_t kLargeCapacity = std::size_t{80} << 30;
// Beyond it, an offset in bytes that goes one stride too far may not fit in an int.
constexpr std::size_t kBytesSafeForInt = std::size_t{1} << 30;
constexpr std::uint64_t kStepsOfLongCall = 100'000'000;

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
  bool has_handshakes;
  bool saw_tickets;
  bool awaits_last_block;
  bool looks_short;
  bool looks_unread;
  bool ran_whole;
  kernelcraft_sim_reach reach;
  SharedFault fault;
  SharedFault course_error;
  std::array<SharedFault, kKeptFaults.size()> kept;
};

// How a call gets to the far end of the problem.
enum class Way { sample, wide_sample, leaping_tickets, last_blocks, feigned_arrivals };

Testimony* testimony = nullptr;
const Problem* tried_problem = nullptr;

[[noreturn]] void end_copy() {
  const Session& seen = session();
  for (std::size_t i = 0; i < kKeptFaults.size(); ++i)
    testimony->kept.at(i).set(seen.*kKeptFaults.at(i));
  testimony->device_lost = seen.device_lost;
  testimony->saw_tickets = saw_tickets();
  testimony->awaits_last_block = awaits_last_block();
  testimony->reach = reach_of_call();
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
  end_copy();
}

[[noreturn]] void run_copy(Problem& problem, const char* schedule, std::uint64_t steps, Way way) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    set_schedule(schedule);
    renew(problem);
    tried_problem = &problem;
    ration_steps(steps, stop_early);
    if (way == Way::leaping_tickets) leap_tickets(problem.grows_evenly());
    if (way == Way::wide_sample) widen_sample(steps * 3 / 4);
    if (way == Way::last_blocks) favour_last_blocks(kStepsOfLongCall);
    if (way == Way::feigned_arrivals) feign_arrivals();
    Fault fault = call_renewed(problem);
    testimony->has_handshakes = session().last_call.communication() == Communication::handshakes;
    // After a kernel has crashed, the buffers can no longer be reached.
    if (!fault) std::ranges::for_each(problem.buffers(), &Buffer::take_stock);
    for (const Buffer* buffer : problem.buffers()) {
      if (!fault) fault = buffer->unread_part();
    }
    if (fault) session().send({Event::Type::faulted});
    testimony->looks_short = std::ranges::any_of(problem.buffers(), &Buffer::looks_short);
    testimony->looks_unread =
        !fault && std::ranges::any_of(problem.buffers(), &Buffer::looks_unread);
    if (!fault) {
      const kernelcraft_sim_writes call = writes_to(nullptr);
      testimony->ran_whole = call.ran_whole != 0;
      // With wrong values, all that can be judged is what does not depend on them.
      if (call.has_wrong_values == 0 ||
          std::ranges::any_of(problem.buffers(), &Buffer::is_known_in_parts))
        fault = inspect_answer(problem);
    }
    // A wrong output says more than this can.
    for (const Buffer* buffer : problem.buffers()) {
      if (fault) break;
      fault = buffer->unread_results();
      if (fault) session().send({Event::Type::faulted});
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

Fault try_in_copy(Problem& problem, const char* schedule, std::uint64_t steps, Way way) {
  static void* const shared =
      mmap(nullptr, sizeof(Testimony), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw CourseError("The test is short of memory.");
  testimony = std::construct_at(static_cast<Testimony*>(shared));
  std::fflush(nullptr);
  const pid_t copy = fork();
  if (copy < 0) throw CourseError("The test cannot start a process for a large problem.");
  if (copy == 0) run_copy(problem, schedule, steps, way);
  int status = 0;
  while (waitpid(copy, &status, 0) < 0 && errno == EINTR) continue;
  if (!testimony->is_complete) end_likewise(status);
  if (const Fault error = testimony->course_error.get()) throw CourseError(*error);

  Session& seen = session();
  for (std::size_t i = 0; i < kKeptFaults.size(); ++i)
    seen.*kKeptFaults.at(i) = testimony->kept.at(i).get();
  seen.device_lost = testimony->device_lost;
  seen.ran_in_part |= !testimony->ran_whole;
  seen.draw_key();  // the copy has used it
  return testimony->fault.get();
}

bool can_overflow_int(const Problem& problem) {
  return std::ranges::any_of(
      problem.buffers(), [](const Buffer* buffer) { return buffer->bytes() > kBytesSafeForInt; });
}

}  // namespace

LargeCase::LargeCase() {
  session().is_in_large_case = true;
  set_simulated_capacity(kLargeCapacity);
}

LargeCase::~LargeCase() {
  session().is_in_large_case = false;
  set_simulated_capacity(kUsualCapacity);
}

bool needs_ration(const Problem& problem) {
  return is_simulated() && session().is_in_large_case &&
         (!session().plan.all_sizes || std::ranges::any_of(problem.buffers(), &Buffer::is_huge));
}

Fault try_with_ration(Problem& problem) {
  const std::uint64_t steps = problem.simulated_steps();
  Fault fault;
  kernelcraft_sim_reach reach = KERNELCRAFT_SIM_NOTHING_HUGE;
  const auto call = [&](const char* schedule, std::uint64_t ration, Way way) {
    fault = try_in_copy(problem, schedule, ration, way);
    reach =
        std::max(reach, testimony->ran_whole ? KERNELCRAFT_SIM_AS_FAR_AS_IT_CAN : testimony->reach);
  };

  call("interleaved", steps, Way::sample);
  bool has_long_blocks = testimony->awaits_last_block && can_overflow_int(problem);
  const bool has_handshakes = testimony->has_handshakes;
  // Blocks that draw tickets have all worked at the start of the problem.
  if (!fault && testimony->saw_tickets && !testimony->ran_whole) {
    call("forward", steps, Way::leaping_tickets);
    has_long_blocks &= reach == KERNELCRAFT_SIM_FELL_SHORT;
  }
  if (!fault && testimony->looks_short) call(kUsualSchedule, 10 * steps, Way::sample);
  if (!fault && has_long_blocks && gpu().multiprocessors >= kMultiprocessorsForLongBlocks) {
    call("forward", std::max(steps, kStepsOfLongCall / 10), Way::last_blocks);
    has_long_blocks = testimony->awaits_last_block;
  }
  if (!fault && !has_long_blocks && testimony->looks_unread) {
    call(kUsualSchedule, kStepsOfLongCall, Way::wide_sample);
    has_long_blocks = testimony->looks_unread || testimony->awaits_last_block;
  }

  if (has_long_blocks) {
    session().why_unfinished = fmt::format(
        "{}, with {}. So the end of that problem was not checked.\nLaunch more blocks, or check "
        "your answer on a GPU.",
        kBlockIsTooLong, problem.shape());
  } else if (reach == KERNELCRAFT_SIM_FELL_SHORT && !session().why_unfinished &&
             std::ranges::any_of(problem.buffers(), &Buffer::counts_to_its_end)) {
    session().why_unfinished = fmt::format(
        "With {}, the simulator runs a sample of the blocks, and none of them got near the end of "
        "the input. So that end was not checked.\nLook for an index that wraps around, a grid that "
        "is too small, and a launch that lacks its offset. If there is none, your blocks or "
        "launches "
        "depend on each other in a way that a sample cannot follow: check "
        "your answer on a GPU, or see \"The largest sizes\" in docs/verdicts.md.",
        problem.shape());
  }
  // Only a grid that does not fit on the GPU shows a block that waits for one yet to start.
  // The same call serves to let a block finish last, since only kernels that fence do that.
  if (!fault && has_handshakes) call("reverse", steps, Way::feigned_arrivals);
  return fault;
}

}  // namespace kernelcraft
