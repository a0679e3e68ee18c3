#include "harness/checks/large_trial.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "harness/buffers/buffer.hpp"
#include "harness/checks/rationed_call.hpp"
#include "harness/gpu.hpp"
#include "harness/session.hpp"
#include "harness/simulator.hpp"
#include "model/long_blocks.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kUsualCapacity = std::size_t{4} << 30;
constexpr std::size_t kLargeCapacity = std::size_t{80} << 30;
constexpr std::uint64_t kStepsOfLongCall = 100'000'000;

bool can_overflow_int(const Problem& problem) {
  return std::ranges::any_of(problem.buffers(), [](const Buffer* buffer) {
    return buffer->bytes() > KERNELCRAFT_SIM_BYTES_SAFE_FOR_INT;
  });
}

bool has_input_to_read_whole(const Problem& problem) {
  return std::ranges::any_of(problem.buffers(), &Buffer::counts_to_its_end);
}

// What the samples of a problem have shown between them.
struct Sampling {
  Fault fault;
  kernelcraft_sim_reach reach = KERNELCRAFT_SIM_NOTHING_HUGE;
  bool ran_whole = false;
  bool has_long_blocks = false;
  bool has_short_sweep = false;
  bool has_too_long_transfer = false;
  bool has_wiped_results = false;
  bool has_idle_pass = false;
  bool has_short_pass = false;
  bool looks_unread = false;  // even to the widest sample
};

// Repeats a call that was stopped, to see how far its later kernels read. In the schedule "forward"
// their last blocks come first, before a guess can send another block into an endless loop.
void go_on_by_guesses(Problem& problem, CallTerms terms, Sampling& all) {
  terms.guesses = true;
  terms.schedule = "forward";
  const RationedCall made = call_with_ration(problem, terms);
  const kernelcraft_sim_progress& progress = made.signs.progress;
  all.fault = made.fault;
  all.reach = std::max(all.reach, progress.reach);
  all.has_short_sweep = progress.has_short_sweep != 0;
  all.has_idle_pass |= progress.has_idle_pass != 0;
  all.has_short_pass |= progress.has_short_pass != 0;
}

// Makes one call, and more of other kinds where that one leaves a doubt.
Sampling take_samples(Problem& problem) {
  const std::uint64_t steps = problem.simulated_steps();
  Sampling all;
  const Fault& fault = all.fault;
  CallSigns latest{};
  std::optional<CallTerms> lacking_values;  // of the latest call that was stopped for want of them
  const auto call = [&](const CallTerms& terms) {
    const RationedCall made = call_with_ration(problem, terms);
    all.fault = made.fault;
    latest = made.signs;
    session().ran_in_part |= !latest.ran_whole;
    all.ran_whole |= latest.ran_whole;
    if (latest.progress.needs_missing_values != 0 && terms.way != KERNELCRAFT_SIM_LEAPING_TICKETS)
      lacking_values = terms;
    all.has_short_pass |= latest.was_stopped && latest.progress.has_short_pass != 0;
    all.reach = std::max(
        all.reach, latest.ran_whole ? KERNELCRAFT_SIM_AS_FAR_AS_IT_CAN : latest.progress.reach);
  };

  call({KERNELCRAFT_SIM_SAMPLE, "interleaved", steps});
  const bool was_cut_short = latest.progress.awaits_last_block != 0;
  all.has_long_blocks = was_cut_short && can_overflow_int(problem);
  all.has_short_sweep = !latest.ran_whole && latest.progress.has_short_sweep != 0;
  all.has_idle_pass = latest.was_stopped && latest.progress.has_idle_pass != 0;
  all.has_wiped_results = latest.progress.has_wiped_results != 0;
  all.has_too_long_transfer = latest.progress.has_too_long_transfer != 0;
  const bool has_handshakes = latest.has_handshakes;
  // Blocks that draw tickets have all worked at the start of the problem.
  if (!fault && latest.progress.saw_tickets != 0 && !latest.ran_whole) {
    call({KERNELCRAFT_SIM_LEAPING_TICKETS, "forward", steps});
    all.has_long_blocks &= all.reach == KERNELCRAFT_SIM_FELL_SHORT;
  }
  if (!fault && latest.looks_short) call({KERNELCRAFT_SIM_SAMPLE, kUsualSchedule, 10 * steps});
  const auto finishes_last_blocks = [&] {
    call({KERNELCRAFT_SIM_LAST_BLOCKS, "forward", std::max(steps, kStepsOfLongCall / 10),
          kStepsOfLongCall});
    return latest.progress.awaits_last_block == 0;
  };
  if (!fault && all.has_long_blocks && gpu().multiprocessors >= kMultiprocessorsForLongBlocks)
    all.has_long_blocks = !finishes_last_blocks();
  // A call that was cut short has had none of its values compared.
  if (!fault && was_cut_short && !can_overflow_int(problem) && !finishes_last_blocks() && !fault)
    all.fault = problem.fault_of_endless_block();
  if (!fault && !all.has_long_blocks && latest.looks_unread) {
    call({KERNELCRAFT_SIM_WIDE_SAMPLE, kUsualSchedule, kStepsOfLongCall});
    all.has_long_blocks = latest.progress.awaits_last_block != 0;
    all.looks_unread = latest.looks_unread;
  }
  if (!fault && lacking_values && has_input_to_read_whole(problem))
    go_on_by_guesses(problem, *lacking_values, all);
  // Only a grid that does not fit on the GPU shows a block that waits for one yet to start.
  // The same call serves to let a block finish last, since only kernels that fence do that.
  if (!fault && has_handshakes)
    all.fault =
        call_with_ration(problem, {KERNELCRAFT_SIM_FEIGNED_ARRIVALS, "reverse", steps}).fault;
  return all;
}

std::string describe_flaw(const kernelcraft_sim_flaw& flaw) {
  if (flaw.kind == KERNELCRAFT_SIM_TOO_FEW_BLOCKS) {
    return fmt::format(
        "the grid of {} has {} blocks in {}. By the kernel's own check of its bounds there is work "
        "for more, and no block seems to do it. If you cap the number of blocks, let them loop.",
        flaw.kernel, flaw.number, flaw.axis);
  }
  if (flaw.kind == KERNELCRAFT_SIM_REPEATING_BLOCK) {
    return fmt::format(
        "block number {} of {} loads and stores exactly what block 0 does. Look for an index that "
        "has too few bits.",
        flaw.number, flaw.kernel);
  }
  return fmt::format(
      "{} takes a place from an earlier kernel's results, and goes to the same address for place "
      "{} as for place 0. An offset in bytes needs more than 32 bits here.",
      flaw.kernel, flaw.number);
}

// Looks for a capped grid in every kernel, however many come before it and whatever they compute.
Fault survey_grids(Problem& problem) {
  session().ran_in_part = true;
  const RationedCall made = call_with_ration(
      problem, {KERNELCRAFT_SIM_SURVEY, kUsualSchedule, problem.simulated_steps()});
  if (const kernelcraft_sim_flaw& flaw = made.signs.progress.flaw;
      flaw.kind != KERNELCRAFT_SIM_NO_FLAW) {
    session().why_unfinished = fmt::format(
        "With {}, {}\nThe simulator cannot check all the values at this size. If that is no "
        "mistake, check your answer on a GPU.",
        problem.shape(), describe_flaw(flaw));
  }
  return made.fault;
}

// A problem whose end was not checked gives no pass.
void note_if_unfinished(const Problem& problem, const Sampling& sampling) {
  std::optional<std::string>& why = session().why_unfinished;
  if (sampling.has_too_long_transfer) {
    why = fmt::format(
        "With {}, your answer copies or clears hundreds of megabytes before its main work. That is "
        "more than the simulator can do, so it did not get to that work.\nLet your kernels read "
        "the "
        "input where it lies, and clear only the buffers that you are given, each with one call. "
        "Or "
        "check your answer on a GPU.",
        problem.shape());
  } else if (sampling.has_wiped_results) {
    why = fmt::format(
        "With {}, your answer clears an output after a kernel has added to it. The simulator runs "
        "a "
        "sample of the blocks, so it cannot check the values.\nIf you cut the problem into chunks, "
        "clear the output once, before the first. If nothing is lost, check your answer on a GPU.",
        problem.shape());
  } else if (sampling.has_short_sweep) {
    why = fmt::format(
        "With {}, one of your kernels works its way through the input, and does not get to its "
        "end. "
        "The simulator runs a sample of the blocks, so it cannot check the values.\nIf you cap the "
        "number of blocks, let them loop, and look for an index that has too few bits. If later "
        "launches do read the rest, check your answer on a GPU.",
        problem.shape());
  } else if (sampling.has_idle_pass) {
    why = fmt::format(
        "With {}, one of your later kernels loads nothing at all, and the simulator cannot follow "
        "what comes after it.\nLook for a count that has too few bits, and has wrapped around to "
        "0. If that kernel has nothing to do at this size, do not launch it.",
        problem.shape());
  } else if (sampling.has_short_pass) {
    why = fmt::format(
        "With {}, one of your later kernels goes through the partial results of many blocks, and "
        "never gets to those of the last ones. The simulator runs a sample of the blocks, so it "
        "cannot check the values.\nLook for an index that has too few bits, a loop that ends too "
        "soon, and a grid that is capped. If another kernel does take over there, check your "
        "answer on a GPU.",
        problem.shape());
  } else if (sampling.has_long_blocks) {
    why = fmt::format(
        "{}, with {}. So the end of that problem was not checked.\nLaunch more blocks, or check "
        "your answer on a GPU.",
        kBlockIsTooLong, problem.shape());
  } else if (sampling.looks_unread) {
    why = fmt::format(
        "{} dozens of times, with {}. The blocks that it ran leave much of the input unread, but "
        "they are too few to prove a mistake.\nLook for an index that wraps around. If there is "
        "none, launch more blocks, or check your answer on a GPU.",
        kBlockIsTooLong, problem.shape());
  } else if (sampling.reach == KERNELCRAFT_SIM_FELL_SHORT && !why &&
             has_input_to_read_whole(problem)) {
    why = fmt::format(
        "With {}, the simulator runs a sample of the blocks, and none of them got near the end of "
        "the input. So that end was not checked.\nLook for an index that wraps around, a grid that "
        "is too small, and a launch that lacks its offset. If there is none, your blocks or "
        "launches depend on each other in a way that a sample cannot follow: check your answer on "
        "a GPU, or see \"The largest sizes\" in docs/verdicts.md.",
        problem.shape());
  }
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
         (!session().plan.all_sizes || problem.is_only_surveyed() ||
          std::ranges::any_of(problem.buffers(), &Buffer::is_huge));
}

Fault try_with_ration(Problem& problem) {
  bool& is_too_slow = session().is_too_slow_for_all_blocks;
  if (problem.steps_for_all_blocks() > 0 && !is_too_slow) {
    const RationedCall whole = call_with_ration(
        problem, {KERNELCRAFT_SIM_ALL_BLOCKS, kUsualSchedule, problem.steps_for_all_blocks()});
    if (whole.fault || whole.signs.ran_whole) return whole.fault;
    is_too_slow = true;
  }
  if (problem.is_only_surveyed()) return survey_grids(problem);
  const Sampling sampling = take_samples(problem);
  note_if_unfinished(problem, sampling);
  return sampling.fault || sampling.ran_whole ? sampling.fault : survey_grids(problem);
}

}  // namespace kernelcraft
