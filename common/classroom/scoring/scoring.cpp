#include "classroom/scoring/scoring.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "classroom/scoring/gain.hpp"

namespace kernelcraft {
namespace {

void add_note(Mark& mark, const std::string& sentence) {
  mark.note += (mark.note.empty() ? "" : " ") + sentence;
}

bool has(const Result& result, Kind kind, Status status) {
  return std::ranges::any_of(result.checks, [&](const Check& check) {
    return check.kind == kind && check.status == status;
  });
}

bool is_in_doubt(const Result& result, Kind kind) {
  return std::ranges::any_of(
      result.checks, [&](const Check& check) { return check.kind == kind && check.needs_review; });
}

// A correctness case that ran on neither back end.
const Check* open_case(const Result& result) {
  const auto found = std::ranges::find_if(result.checks, [](const Check& check) {
    return check.kind == Kind::correctness && check.status == Status::skipped &&
           check.message != kNothingToSumUp;
  });
  return found == result.checks.end() ? nullptr : &*found;
}

// Without a timer, an exercise's counts are part of what it asks for.
bool is_about_rightness(const Check& check, const Exercise& exercise) {
  return !exercise.is_timed || (check.kind != Kind::speed && check.kind != Kind::efficiency);
}

bool is_wrong(const Result& result, const Exercise& exercise) {
  return std::ranges::any_of(result.checks, [&](const Check& check) {
    return check.status == Status::failed && is_about_rightness(check, exercise);
  });
}

// A supplied file may break the exercise's rule, or lack a function, just to be incomplete.
std::vector<Result> right_ones(std::vector<Result> supplied, const Exercise& exercise) {
  std::erase_if(supplied, [&](const Result& each) { return is_wrong(each, exercise); });
  return supplied;
}

bool passes(const Result& result, const std::string& name) {
  return std::ranges::any_of(result.checks, [&](const Check& check) {
    return check.name == name && check.status == Status::passed;
  });
}

// The share of the checks that a wrong answer passes. Those that a wrong starter passes too, as
// doing nothing passes most checks of safety, are no part of it.
double share_passed(Mark& mark, const Exercise& exercise, const Result* wrong_starter) {
  const Result& result = *mark.result;
  int passed = 0;
  int all = 0;
  for (const Check& check : result.checks) {
    if (check.kind == Kind::build || !is_about_rightness(check, exercise)) continue;
    const bool is_passed = check.status == Status::passed;
    const bool is_summary_of_nothing = check.message == kNothingToSumUp;
    if (is_summary_of_nothing ||
        (is_passed && wrong_starter != nullptr && passes(*wrong_starter, check.name)))
      continue;
    passed += is_passed ? 1 : 0;
    ++all;
  }
  const auto is_right_on_a_case = [](const Check& check) {
    return check.kind == Kind::correctness && check.status == Status::passed;
  };
  if (std::ranges::none_of(result.checks, is_right_on_a_case)) {
    mark.working.emplace_back("It passes no check of correctness, so it earns nothing.");
    return 0;
  }
  mark.working.push_back(
      fmt::format("It passes {} of the {} checks of correctness and safety{}.", passed, all,
                  wrong_starter != nullptr ? " that it or the starter does not pass" : ""));
  return 1.0 * passed / all;
}

void hold_all(Mark& mark, const std::string& because) {
  mark.pending = mark.possible;
  add_note(mark, "All its points wait, because " + because);
}

// The estimate, if its whole range lies on one side of the gate.
const Estimate* clear_estimate(const Result& result) {
  const Estimate* estimate = result.estimate();
  return estimate != nullptr && (estimate->misses_gate() || estimate->clears_gate()) ? estimate
                                                                                     : nullptr;
}

void award_speed(Mark& mark, const Exercise& exercise, const Gain& gain, WithoutGpu without_gpu) {
  const Result& result = *mark.result;
  const Points& possible = mark.possible;
  if (result.was_gated()) {
    // Beside a gate, only an efficiency check that is required can have failed.
    if (has(result, Kind::efficiency, Status::failed)) {
      if (possible.speed > 0)
        mark.working.emplace_back("It misses a required check, and so the points for speed.");
      return;
    }
    mark.earned.speed = gain.share * possible.speed;
    if (result.speed()->earns_gold()) mark.earned.gold = possible.gold;
    return;
  }

  // An exercise without a gate is decided by its counts on every machine.
  const bool could_be_gated = exercise.min_speedup.has_value();
  const bool waits_for_gpu =
      could_be_gated && without_gpu == WithoutGpu::pending && clear_estimate(result) == nullptr;
  const bool is_too_slow = has(result, Kind::speed, Status::failed);
  if (possible.gold > 0 && !is_too_slow && (gain.share > 0 || waits_for_gpu)) {
    mark.pending.gold = possible.gold;
    add_note(mark, "The points for gold wait for a GPU that can measure the gain.");
  }
  if (waits_for_gpu) {
    mark.pending.speed = possible.speed;
    mark.pending.correctness = possible.correctness - mark.earned.correctness;
    if (mark.pending.total() > mark.pending.gold)
      add_note(mark, "The points for speed wait for a GPU that can measure the gain.");
    return;
  }
  mark.earned.speed = gain.share * possible.speed;
}

void flag_oddities(Mark& mark) {
  const Result& result = *mark.result;
  if (result.needs_review())
    mark.for_review.emplace_back("The simulator could not execute all of it.");
  if (result.speed() != nullptr && result.speed()->implausible)
    mark.for_review.emplace_back("It was timed as faster than the hardware allows.");
  for (const Check& check : result.checks) {
    if (check.name == kConfirmedOutputs) {
      mark.for_review.emplace_back(
          "Its process reported results that its outputs do not bear out. It may be forging them.");
    }
    if (check.status == Status::failed && contains(check.message, "passed the limit of"))
      mark.for_review.push_back(check.message);
  }
}

// A count over its limit tells, whatever status the answer's own process has reported beside it.
bool misses_a_mark(const Result& result) {
  return std::ranges::any_of(result.checks, [](const Check& check) {
    return check.status == Status::failed || check.excess > 1.0;
  });
}

// False if the points must wait.
bool was_fully_run(Mark& mark) {
  const Result& result = *mark.result;
  if (!has(result, Kind::correctness, Status::passed)) {
    hold_all(mark, "it could not be run here.");
  } else if (is_in_doubt(result, Kind::correctness)) {
    hold_all(mark, "the simulator could not run all of it.");
  } else if (const Check* open = open_case(result)) {
    const std::string fact = fmt::format("check \"{}\" did not run. {}", open->name, open->message);
    hold_all(mark, "the " + fact);
    mark.for_review.push_back("The " + fact);
  }
  return mark.pending.total() == 0;
}

std::optional<Gain> gain_of(const Result& result, const std::vector<Result>& supplied) {
  if (result.was_gated()) return measured_gain(*result.speed(), supplied);
  const bool was_counted =
      has(result, Kind::efficiency, Status::failed) ||
      (!is_in_doubt(result, Kind::efficiency) && !is_in_doubt(result, Kind::safety));
  std::optional<Gain> counted = was_counted ? counted_gain(result, supplied) : std::nullopt;
  const Estimate* estimate = clear_estimate(result);
  if (estimate == nullptr) return counted;
  // An efficiency check that has failed binds beside an estimate, so then the lesser gain counts.
  const Gain estimated = estimated_gain(*estimate);
  const bool counts_bind = counted && has(result, Kind::efficiency, Status::failed);
  return counts_bind && counted->share < estimated.share ? *counted : estimated;
}

}  // namespace

void award_points(Mark& mark, const AssignedExercise& assigned, const std::vector<Result>& supplied,
                  WithoutGpu without_gpu) {
  mark.possible = assigned.points;
  if (mark.state == Mark::State::rerun) mark.pending = mark.possible;
  if (mark.state != Mark::State::graded) return;
  const Exercise& exercise = assigned.exercise;
  const Result& result = *mark.result;
  flag_oddities(mark);
  if (has(result, Kind::build, Status::failed)) {
    mark.working.emplace_back("An answer that fails a check of the build earns nothing.");
    return;
  }

  const std::vector<Result> right_supplied = right_ones(supplied, exercise);
  const std::optional<Gain> gain = gain_of(result, right_supplied);
  const bool must_gain = !right_supplied.empty() && exercise.is_timed;
  const bool is_right = !is_wrong(result, exercise);
  const bool gains_nothing = must_gain && gain && gain->share == 0;
  // An answer that is known to be too slow to earn anything need not wait for a proof that it is
  // right.
  const bool is_settled = gains_nothing && misses_a_mark(result);
  if (is_right && !is_settled && !was_fully_run(mark)) return;
  const bool has_right_starter = !is_wrong(supplied.front(), exercise);
  double share = 1;
  if (!is_right) {
    share = share_passed(mark, exercise, has_right_starter ? nullptr : &supplied.front());
    if (share == 0) return;
  }

  // Where right code was supplied, only a gain over it is the student's own.
  if (must_gain) {
    if (!gain && !is_right) return;
    if (!gain) return hold_all(mark, "nothing here can tell its speed from the supplied code's.");
    mark.working.push_back(gain->working);
    if (gains_nothing) {
      mark.working.emplace_back("It does no better than the supplied code, which earns nothing.");
      share = 0;
    } else if (has_right_starter && gain->share < 1) {
      mark.working.emplace_back("The starter was right, so that share holds for correctness too.");
      share *= gain->share;
    }
  }
  mark.earned.correctness = share * mark.possible.correctness;
  if (!exercise.is_timed) return;
  if (!is_right) {
    if (mark.possible.speed > 0)
      mark.working.emplace_back("Only a right answer earns points for speed.");
  } else if (gain) {
    if (right_supplied.empty()) mark.working.push_back(gain->working);
    award_speed(mark, exercise, *gain, without_gpu);
  } else {
    mark.pending = {0, mark.possible.speed, mark.possible.gold};
    add_note(mark, "The points for speed wait, because the simulator could not count.");
  }
}

}  // namespace kernelcraft
