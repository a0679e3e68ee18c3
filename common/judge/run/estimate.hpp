#pragma once

// The speed verdict where there is no GPU to measure it.

#include <string>

#include "judge/run/judge.hpp"

namespace kernelcraft {

// Estimates the baseline and the solutions. The exercise's test and its baseline must be built.
Yardstick yardstick_for(const Course& course, const Exercise& exercise, const Judging& judging);

// On the simulator, decides the speed check of a right answer. On a GPU, explains its time.
void add_estimate(const Course& course, const Exercise& exercise, const Answer& answer,
                  const Judging& judging, Result& result);

// Where a speed gate has decided, a missed efficiency limit is only advice. But if the gate can be
// met without the exercise's idea, the count that shows the idea is required, and still binds.
void turn_to_advice(Check& check);

// What a speed check says of an answer that takes this time.
void conclude_by_estimate(Check& check, const std::string& gpu, const Yardstick& yardstick,
                          const TimeEstimate& time);

}  // namespace kernelcraft
