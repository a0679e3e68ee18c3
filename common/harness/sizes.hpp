#pragma once

#include <cstddef>
#include <vector>

namespace kernelcraft {

// Lengths at which indexing goes wrong: 0, 1, primes, both sides of the usual block sizes, and
// one drawn from the seed. The first is the easiest to reason about when it fails.
std::vector<std::size_t> edge_sizes();

// Lengths that need many blocks, up to the first that a float cannot hold. Tag the case [large].
std::vector<std::size_t> large_sizes();

// The first size that a float cannot hold. A number of blocks that is rounded up in floats, as by
// ceilf(n / 256.0F), leaves out the last element.
inline constexpr int kBeyondFloat = (1 << 24) + 1;

struct Extent {
  int rows = 0;
  int cols = 0;
};

// The same two lists for matrices: empty, thin, tall and wide ones, and few that are square.
std::vector<Extent> edge_extents();
std::vector<Extent> large_extents();

// How many bytes a timed problem should move: several times the L2 cache, so that it measures
// memory, and no more than a quarter of what is free, so that a small GPU can hold it.
std::size_t streaming_bytes(std::size_t l2_bytes, std::size_t free_bytes);

// That for this GPU, as a number of items that move `bytes_per_item` each. A multiple of `step`.
std::size_t streaming_items(std::size_t bytes_per_item, std::size_t step = 1 << 16);

}  // namespace kernelcraft
