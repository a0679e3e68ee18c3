#include "harness/sizes.hpp"

#include <algorithm>

#include "harness/gpu.hpp"
#include "harness/session.hpp"

namespace kernelcraft {
namespace {

int drawn_between(int lowest, int highest) {
  return lowest + static_cast<int>(session().draw_key() % (highest - lowest + 1));
}

}  // namespace

std::vector<std::size_t> edge_sizes() {
  std::vector<std::size_t> sizes{1000, 1,   2,    3,    5,    31,   32,   33,   255,
                                 256,  257, 1023, 1024, 1025, 2049, 4096, 4099, 16411};
  sizes.push_back(drawn_between(5000, 12000));
  sizes.push_back(0);
  return sizes;
}

std::vector<std::size_t> large_sizes() {
  return {65536, 300007, static_cast<std::size_t>(drawn_between(1 << 20, 1 << 21)), kBeyondFloat};
}

std::vector<Extent> edge_extents() {
  return {
      {70, 100}, {100, 70}, {1, 1},    {1, 77},   {77, 1},
      {32, 32},  {31, 33},  {64, 128}, {129, 65}, {drawn_between(2, 150), drawn_between(2, 150)},
      {0, 5},    {5, 0}};
}

std::vector<Extent> large_extents() {
  return {{1000, 1531},
          {16001, 19},
          {19, 16001},
          {1024, 2048},
          {drawn_between(500, 1500), drawn_between(500, 1500)}};
}

std::size_t streaming_bytes(std::size_t l2_bytes, std::size_t free_bytes) {
  constexpr std::size_t kLongerThanALaunch = 256 << 20;
  return std::min(std::max(8 * l2_bytes, kLongerThanALaunch), free_bytes / 4);
}

std::size_t streaming_items(std::size_t bytes_per_item, std::size_t step) {
  const std::size_t items = streaming_bytes(gpu().l2_bytes, gpu().free_bytes) / bytes_per_item;
  return std::max(items / step * step, step);
}

}  // namespace kernelcraft
