#pragma once

template <class T>
__device__ __forceinline__ T doubled(T value) {
  const T twice = value + value;
  return twice;
}

__device__ inline void store(float* to, unsigned index) {
  const auto number = static_cast<float>(index);
  to[index] = number;
}

constexpr unsigned kRows = 4;
constexpr float kShare = kRows / 3;  // NOLINT(bugprone-integer-division)
#define NEIGHBOUR (i + kRows)
#define CIRCLE CIRCLE
