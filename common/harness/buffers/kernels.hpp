#pragma once

// The harness's own kernels. Those that are timed run in the test's stream, and the others in the
// default one.

#include <cstddef>
#include <cstdint>

#include "harness/values.hpp"

namespace kernelcraft::kernels {

void generate(void* data, std::size_t count, const Recipe& recipe);

// The index of the first element that does not follow the recipe, or `count`.
std::size_t first_changed(const void* data, std::size_t count, const Recipe& recipe);

// The offset of the first byte that differs, or `bytes`.
std::size_t first_difference(const std::byte* a, const std::byte* b, std::size_t bytes);

void fill_words(void* data, std::size_t words, std::uint32_t value);

// Reads every byte and writes none. `bytes` is a multiple of 16.
void read_all(const void* data, std::size_t bytes);

// Keeps every FP32 lane busy, and returns the number of operations that takes.
double multiply_add(int multiprocessors);

// Has one thread watch the clock for 5 ms, which is longer than the GPU's time slice. Returns the
// share of that time in which it did not run, because the GPU was working for another process.
double share_of_time_lost();

}  // namespace kernelcraft::kernels
