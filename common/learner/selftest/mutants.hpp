#pragma once

// Makes single mistakes in a right answer, and chooses among them.

#include <cstdint>
#include <string>
#include <vector>

#include "learner/selftest/mistakes.hpp"
#include "learner/selftest/operators.hpp"

namespace kernelcraft {

struct Mutant {
  Base base;
  const Operator* made_by;
  // "solution: sum_kernel: drop-barrier: __syncthreads() #2". An edit elsewhere leaves it as it is.
  std::string label;
  std::size_t line;
  Edit edit;
  std::string text;  // the whole source

  // Short, and fit for a file: "drop-barrier-3fa91c".
  std::string name() const;
};

// Every one that the operators can make, in the order of the source.
std::vector<Mutant> mutants_of(const Base& base, const std::string& source);

// The same for all right answers of an exercise.
std::vector<Mutant> mutants_of(const fs::path& root, const Exercise& exercise);

// The lower, the sooner it is chosen. It depends only on the label and on `salt`.
std::uint64_t rank_of(const Mutant& mutant, const std::string& salt);

}  // namespace kernelcraft
