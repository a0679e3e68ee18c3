#pragma once

// The kinds of mistake that a mutant can have.

#include <optional>
#include <span>
#include <string>

#include "learner/selftest/code.hpp"

namespace kernelcraft {

struct Change {
  Span replaced;
  std::string replacement;
  Span site;  // what a reader needs to recognise the place
};

struct Operator {
  const char* name;
  unsigned weight;  // how much it is preferred, where not every mutant can be run
  // The mistake that can be made at this token, if any.
  std::optional<Change> (*change_at)(const Code& code, std::size_t i);
};

// Barriers, fences, waits, atomics, streams and masks.
std::span<const Operator> ordering_operators();

// Bounds, sizes and indices, and what is left: tests and option lines.
std::span<const Operator> indexing_operators();

}  // namespace kernelcraft
