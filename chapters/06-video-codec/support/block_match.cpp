#include "block_match.hpp"

#include <array>
#include <cstdlib>
#include <tuple>

#include "base/parallel.hpp"

namespace kernelcraft::video {
namespace {

constexpr int kWindowSide = kMacroblockSide + 2 * kReach;

// A copy of some pixels, so that the inner loop needs no clamps and compiles to SIMD code.
template <int kSide>
std::array<std::uint8_t, kSide * kSide> square_at(Plane plane, int left, int top) {
  std::array<std::uint8_t, kSide * kSide> square{};
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) square[y * kSide + x] = plane.clamped(left + x, top + y);
  }
  return square;
}

unsigned sad_between(const std::uint8_t* block, const std::uint8_t* candidate, int pitch) {
  int sum = 0;
  for (int y = 0; y < kMacroblockSide; ++y, block += kMacroblockSide, candidate += pitch) {
    for (int x = 0; x < kMacroblockSide; ++x) sum += std::abs(block[x] - candidate[x]);
  }
  return sum;
}

auto rank_of(const Match& match) {
  const auto [x, y] = match.vector;
  return std::tuple(match.sad, std::abs(x) + std::abs(y), y, x);
}

Match best_match(Plane current, Plane reference, int left, int top) {
  const auto block = square_at<kMacroblockSide>(current, left, top);
  const auto window = square_at<kWindowSide>(reference, left - kReach, top - kReach);
  Match best{.vector = {}, .sad = ~0U};
  for (std::int16_t y = -kReach; y < kReach; ++y) {
    for (std::int16_t x = -kReach; x < kReach; ++x) {
      const std::uint8_t* candidate = &window[(y + kReach) * kWindowSide + x + kReach];
      const Match match{{x, y}, sad_between(block.data(), candidate, kWindowSide)};
      if (rank_of(match) < rank_of(best)) best = match;
    }
  }
  return best;
}

}  // namespace

unsigned sad_of(Plane current, Plane reference, int left, int top, Vector vector) {
  const auto block = square_at<kMacroblockSide>(current, left, top);
  const auto candidate = square_at<kMacroblockSide>(reference, left + vector.x, top + vector.y);
  return sad_between(block.data(), candidate.data(), kMacroblockSide);
}

std::vector<Match> best_matches(Plane current, Plane reference) {
  const int columns = current.width / kMacroblockSide;
  std::vector<Match> matches(static_cast<std::size_t>(columns) *
                             (current.height / kMacroblockSide));
  parallel_ranges(matches.size(), 64, [&](std::size_t begin, std::size_t end) {
    for (auto i = static_cast<int>(begin); i < static_cast<int>(end); ++i) {
      matches[i] = best_match(current, reference, i % columns * kMacroblockSide,
                              i / columns * kMacroblockSide);
    }
  });
  return matches;
}

}  // namespace kernelcraft::video
