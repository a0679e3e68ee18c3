#include "grading/scoring.hpp"

#include <algorithm>

#include <fmt/format.h>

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
bool is_wrong(const Result& result, const Exercise& exercise) {
  return std::ranges::any_of(result.checks, [&](const Check& check) {
    const bool is_about_speed = check.kind == Kind::speed || check.kind == Kind::efficiency;
    return check.status == Status::failed && !(is_about_speed && exercise.is_timed);
  });
}

void award_speed(Mark& mark, const Result& result, const Exercise& exercise,
                 WithoutGpu without_gpu) {
  const Points& possible = mark.possible;
  if (result.was_gated()) {
    // Beside a gate, only an efficiency check that is required can have failed.
    if (has(result, Kind::efficiency, Status::failed)) return;
    if (result.speed()->passes()) mark.earned.speed = possible.speed;
    if (result.speed()->earns_gold()) mark.earned.gold = possible.gold;
    return;
  }

  // An exercise without a gate is decided by its counts on every machine.
  const bool could_be_gated = exercise.min_speedup.has_value();
  if (possible.gold > 0) {
    mark.pending.gold = possible.gold;
    add_note(mark, "The points for gold wait for a GPU that can measure the gain.");
  }
  if (possible.speed == 0) return;
  const bool is_slow = has(result, Kind::efficiency, Status::failed);
  const bool was_counted =
      is_slow || (!is_in_doubt(result, Kind::efficiency) && !is_in_doubt(result, Kind::safety));
  if ((could_be_gated && without_gpu == WithoutGpu::pending) || !was_counted) {
    mark.pending.speed = possible.speed;
    add_note(mark, was_counted
                       ? "The points for speed wait for a GPU that can measure the gain."
                       : "The points for speed wait, because the simulator could not count.");
    return;
  }
  if (!is_slow) mark.earned.speed = possible.speed;
  if (could_be_gated) {
    add_note(mark,
             "No gain could be measured, so the points for speed follow the efficiency checks.");
  }
}

}  // namespace

void award_points(Mark& mark, const AssignedExercise& assigned, WithoutGpu without_gpu) {
  mark.possible = assigned.points;
  if (mark.state == Mark::State::rerun) mark.pending = mark.possible;
  if (mark.state != Mark::State::graded) return;

  const Result& result = *mark.result;
  if (result.needs_review())
    mark.for_review.emplace_back("The simulator could not execute all of it.");
  if (result.speed() != nullptr && result.speed()->implausible) {
    mark.for_review.emplace_back("It was timed as faster than the hardware allows.");
  }
  if (is_wrong(result, assigned.exercise)) return;
  if (is_in_doubt(result, Kind::correctness) || !has(result, Kind::correctness, Status::passed)) {
    mark.pending = mark.possible;
    add_note(mark, "All its points wait, because it could not be run here.");
    return;
  }
  if (const Check* open = open_case(result)) {
    const std::string fact = fmt::format("check \"{}\" did not run. {}", open->name, open->message);
    mark.pending = mark.possible;
    add_note(mark, "All its points wait, because the " + fact);
    mark.for_review.push_back("The " + fact);
    return;
  }
  mark.earned.correctness = mark.possible.correctness;
  award_speed(mark, result, assigned.exercise, without_gpu);
}

}  // namespace kernelcraft
