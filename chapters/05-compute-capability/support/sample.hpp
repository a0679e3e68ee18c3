#pragma once

#include <algorithm>
#include <cstdint>

#include "harness/simulator.hpp"
#include "harness/values.hpp"

namespace kernelcraft {

// Which of `count` results a slow oracle computes: all of a few, or about `wanted` that no answer
// can foresee, and the last ones. On the simulator it is all, since that runs a sample of its own.
class Sample {
 public:
  Sample(std::size_t count, std::size_t wanted, std::uint64_t key)
      : count_(count),
        one_in_(is_simulated() ? 1 : std::max<std::size_t>(count / wanted, 1)),
        key_(key) {}

  bool has(std::size_t index) const {
    return index + kLast >= count_ || random_bits(key_, index) % one_in_ == 0;
  }

 private:
  static constexpr std::size_t kLast = 4;

  std::size_t count_;
  std::size_t one_in_;
  std::uint64_t key_;
};

}  // namespace kernelcraft
