#pragma once

// What a test asserts:
//   REQUIRE_THAT(answer_to(VectorAdd{n}), is_right());
//   REQUIRE_THAT(gpu_use_on(VectorAdd{n}), is_right());
//   REQUIRE_THAT(speed_on(VectorAdd{n}), meets_gate());

#include <string>
#include <utility>

#include <catch2/catch_tostring.hpp>
#include <catch2/matchers/catch_matchers.hpp>

#include "harness/fault.hpp"
#include "harness/problem.hpp"

namespace kernelcraft {

struct Outcome {
  Fault fault;
};

// Calls the answer twice on the same buffers, with new values and another stream, and verifies
// both. On the simulator, kernels whose threads communicate get other schedules, and more calls if
// they wait for each other. See large_trial.hpp for a case that is tagged [large].
Outcome answer_to(Problem&& problem);

// Finds work done on the CPU: the answer's kernel launches are dropped, and if its outputs are
// right all the same, or it downloads an input, it is at fault. Tag the case [build].
Outcome gpu_use_on(Problem&& problem);

// Times the answer against the baseline. Skips the case where there is no gate to apply.
Outcome speed_on(Problem&& problem);

// Trials take a temporary, but leave it intact. This gives one problem to several of them.
inline Problem&& lent(Problem& problem) { return std::move(problem); }

class NoFault : public Catch::Matchers::MatcherBase<Outcome> {
 public:
  bool match(const Outcome& outcome) const override { return !outcome.fault; }
  // Catch2 prints the outcome and then this. The fault says all that there is to say.
  std::string describe() const override { return ""; }
};

inline NoFault is_right() { return {}; }
inline NoFault meets_gate() { return {}; }

}  // namespace kernelcraft

template <>
struct Catch::StringMaker<kernelcraft::Outcome> {
  static std::string convert(const kernelcraft::Outcome& outcome) {
    return outcome.fault.value_or("no fault");
  }
};
