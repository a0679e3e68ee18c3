#pragma once

#include "ptx/basics.hpp"

namespace sim {

// In set and setp, Instruction::variant holds the outcomes that make the comparison true, and above
// them how the result is combined with a third input.
enum Outcome : u32 { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };
constexpr u32 kCombinationShift = 4;

template <class T>
bool holds(u32 accepted, T a, T b) {
  const u32 outcome = u32{a < b} * kLess + u32{a == b} * kEqual + u32{a > b} * kGreater;
  return (accepted & (outcome == 0 ? u32{kUnordered} : outcome)) != 0;
}

}  // namespace sim
