#include "harness/trials.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.hpp"
#include "harness/buffers/buffer.hpp"
#include "harness/calls.hpp"
#include "harness/checks/choice.hpp"
#include "harness/checks/exhibits.hpp"
#include "harness/checks/large_trial.hpp"
#include "harness/runtime_watch.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"

namespace kernelcraft {
namespace {

// Runs another problem's calls with its launches dropped.
class WithoutKernels : public Problem {
 public:
  explicit WithoutKernels(Problem& inner) : Problem(inner.shape()), inner_(inner) {}

  void prepare() override { inner_.refresh(random_number()); }
  void call(const Implementation& implementation, cudaStream_t stream) override {
    const RuntimeWatch watch({.drop_launches = true});
    inner_.call(implementation, stream);
    log_ = watch.log();
  }
  Fault verify() const override { return inner_.verify(); }

  const Buffer* downloaded_input() const {
    for (const Buffer* buffer : inner_.buffers()) {
      if (!buffer->is_input() || buffer->memory() != Memory::device ||
          buffer->bytes() < kTableBytes)
        continue;
      std::size_t bytes = 0;
      for (const auto& download : log_.downloads) {
        if (buffer->holds(download.source)) bytes += download.bytes;
      }
      if (2 * bytes > buffer->bytes()) return buffer;
    }
    return nullptr;
  }

 private:
  // Smaller inputs are tables of parameters, which the host may fetch to pass them on by value.
  static constexpr std::size_t kTableBytes = 4096;

  Problem& inner_;
  RuntimeLog log_;
};

constexpr const char* kOnlyTheSecondCall =
    "\nThe first call on these buffers was right, and this was the second, with new values and "
    "another stream. Perhaps only some values show the fault. Otherwise something is kept from "
    "call to call, or threads race.";

Fault try_once(Problem& problem) {
  const Fault fault = call_answer(problem);
  return fault ? fault : inspect_answer(problem);
}

struct Adversary {
  const char* schedule;
  const char* meaning;
};

constexpr std::array<Adversary, 6> kAdversaries{
    {{"interleaved",
      "warps take turns at every atomic or volatile access, and atomic writes land "
      "late unless a fence follows them"},
     {"stalled", "each block pauses after it first publishes something, and later ones go ahead"},
     {"overtaken", "each block pauses after its first atomic, and later ones go ahead"},
     {"reverse", "the last block starts first, and an atomic serves the last lane first"},
     {"forward", "the blocks run one after another"},
     {"priorities", "blocks overtake each other at random"}}};

Fault try_against(const Adversary& adversary, Problem& problem) {
  Session& seen = session();
  const std::uint64_t keys_drawn = seen.keys_drawn;
  set_schedule(adversary.schedule);
  Fault fault = try_once(problem);
  set_schedule(kUsualSchedule);
  if (!fault || seen.device_lost || seen.sim_limit) return fault;

  // The same values under the usual schedule tell whether the order is to blame.
  seen.keys_drawn = keys_drawn;
  if (try_once(problem)) return *fault + kOnlyTheSecondCall;
  std::string cause = fmt::format(
      "{}\nThe result depends on the order of the threads. With the same values it is right under "
      "the usual schedule, and wrong under '{}', in which {}. A GPU may run them in any order.\n"
      "Look for an update that is lost between a load and a store, for a value that is read "
      "before it has been published, for a missing __threadfence(), and for a mistake in code "
      "that only this order reaches, such as a long look-back.",
      split_lines(*fault).front(), adversary.schedule, adversary.meaning);
  // A GPU may never happen on that order, and takes the verdict on safety from here.
  if (!seen.sim_findings) seen.sim_findings = on_shape(problem, cause);
  return cause;
}

Fault try_thoroughly(Problem& problem, const Exhibit& exhibit) {
  if (needs_ration(problem)) return try_with_ration(problem);
  Fault fault = try_once(problem);
  if (!fault) exhibit.save();
  if (fault || std::ranges::any_of(problem.buffers(), &Buffer::is_huge)) return fault;

  const Communication communication = session().last_call.communication();
  if (communication == Communication::none) {
    fault = try_once(problem);
    if (fault) *fault += kOnlyTheSecondCall;
    return fault;
  }
  for (const Adversary& adversary : kAdversaries) {
    fault = try_against(adversary, problem);
    if (fault || (communication != Communication::handshakes && !problem.keeps_an_order())) break;
  }
  return fault;
}

}  // namespace

Outcome answer_to(Problem&& problem) {
  profile_and_exit_if_asked(problem);
  const Exhibit exhibit(problem);
  if (session().plan.purpose == Purpose::referee) return {exhibit.judge()};
  if (is_passed_over(problem)) return {};
  session().is_in_trial = true;
  const Fault fault = on_shape(problem, try_thoroughly(problem, exhibit));
  session().is_in_trial = false;
  note_outcome(fault);
  return {fault};
}

Outcome gpu_use_on(Problem&& problem) {
  WithoutKernels trial(problem);
  // Three times, because an output of one number can be right by chance.
  for (int attempt = 0; attempt < 3; ++attempt) {
    // With launches missing, the simulator would see reads of memory that nothing wrote.
    const Fault earlier_findings = session().sim_findings;
    const Fault earlier_notes = session().sim_notes;
    const Fault fault = call_answer(trial);
    session().sim_findings = earlier_findings;
    session().sim_notes = earlier_notes;
    if (const Buffer* input = trial.downloaded_input()) {
      return {fmt::format("The answer copies its input {} to the host. Do the work in a kernel.",
                          input->name())};
    }
    if (fault || trial.verify()) return {};
  }
  return {
      "The outputs are right even when no kernel is allowed to run, so the CPU computes them. Do "
      "the work in a kernel."};
}

}  // namespace kernelcraft
