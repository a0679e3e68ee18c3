#pragma once

// What a mutant's fate means for the course, and the counts of all fates.

#include <array>
#include <map>
#include <mutex>
#include <string>

#include "learner/selftest/mutant_judge.hpp"
#include "learner/selftest/tally.hpp"

namespace kernelcraft {

// `why_equivalent` is the reason that mistakes.toml records, if it does. A survivor without one
// fails, and so does a killed mutant with one.
TestOutcome test_outcome_for(const Mutant& mutant, const Outcome& outcome,
                             const std::optional<std::string>& why_equivalent);

// Several threads may add at once.
class MutantCounts {
 public:
  void add(const Mutant& mutant, Fate fate, bool is_recorded);

  // A row for each operator, and one for all.
  std::string table() const;

 private:
  using Row = std::array<int, 8>;
  std::mutex mutex_;
  std::map<std::string, Row> rows_;
  Row total_{};
};

}  // namespace kernelcraft
