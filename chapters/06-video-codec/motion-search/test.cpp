#include <algorithm>
#include <bit>

#include "../support/block_match.hpp"
#include "api.hpp"
#include "harness/computed.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;
using namespace kernelcraft::video;

namespace {

const Entry<decltype(motion_search)> kMotionSearch{"motion_search"};

using Pixels = std::vector<std::uint8_t>;

// `Planes` is the kind of buffer that the two pictures are.
template <class Planes>
struct Search : Problem {
  Extent size;
  int columns = size.cols / kMacroblockSide;
  std::size_t macroblocks = static_cast<std::size_t>(columns) * (size.rows / kMacroblockSide);
  Planes current;
  Planes reference;
  Output<Vector> vectors{*this, "vectors", macroblocks};
  Output<unsigned> sads{*this, "sads", macroblocks};

  template <class... More>
  Search(Extent extent, std::string_view content, More... more)
      : Problem(fmt::format("width = {}, height = {}, {}", extent.cols, extent.rows, content)),
        size(extent),
        current(*this, "current", Shape(extent.rows, extent.cols), more...),
        reference(*this, "reference", Shape(extent.rows, extent.cols), more...) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kMotionSearch.in(answer)(current.data(), reference.data(), size.cols, size.rows,
                             reinterpret_cast<short2*>(vectors.data()), sads.data(), stream);
  }

  Plane plane_of(const Pixels& pixels) const { return {pixels.data(), size.cols, size.rows}; }

  std::string explain(int index, Plane now, Plane before, Match expected, Match found) const {
    const int left = index % columns * kMacroblockSide;
    const int top = index / columns * kMacroblockSide;
    const std::string text = fmt::format(
        "Macroblock {}, at x = {} and y = {}, should have the vector ({}, {}) and a SAD of {}",
        index, left, top, expected.vector.x, expected.vector.y, expected.sad);
    if (vectors.is_poison(found.vector) || sads.is_poison(found.sad)) {
      return text + ", but its results were not both written.";
    }
    const auto because = [&](const std::string& cause) {
      return fmt::format("{}, but has ({}, {}) and {}.\n{}", text, found.vector.x, found.vector.y,
                         found.sad, cause);
    };
    if (!is_within_reach(found.vector)) return because("dx and dy must each be from -16 to 15.");
    const unsigned true_sad = sad_of(now, before, left, top, found.vector);
    if (true_sad != found.sad) {
      const int x = left + found.vector.x;
      const int y = top + found.vector.y;
      const bool is_inside =
          x >= 0 && y >= 0 && x + kMacroblockSide <= size.cols && y + kMacroblockSide <= size.rows;
      return because(fmt::format(
          "The SAD of that vector is really {}, so other pixels were compared.{}", true_sad,
          is_inside ? "" : " It points over the edge, where the nearest pixel is repeated."));
    }
    if (true_sad > expected.sad) return because("The better vector was not tried, or it was lost.");
    return because(
        "This is a tie. The least |dx| + |dy| wins, then the lowest dy, then the lowest dx.");
  }

  Fault verify() const override {
    const std::vector<Vector> found_vectors = vectors.values();
    const std::vector<unsigned> found_sads = sads.values();
    const Pixels now = current.values();
    const Pixels before = reference.values();
    const std::vector<Match> expected = best_matches(plane_of(now), plane_of(before));
    for (std::size_t i = 0; i < macroblocks; ++i) {
      if (found_vectors[i] == expected[i].vector && found_sads[i] == expected[i].sad) continue;
      return explain(static_cast<int>(i), plane_of(now), plane_of(before), expected[i],
                     {found_vectors[i], found_sads[i]});
    }
    return std::nullopt;
  }
};

// In noise, the winner may be any candidate, and every pixel counts towards its SAD.
struct Noise : Search<Input<std::uint8_t>> {
  explicit Noise(Extent extent) : Search(extent, "noise", whole_numbers(0, 255)) {}
};

// Pictures made for a purpose. A painter gives the pixel at (x, y), from a key that is new in each
// call.
struct Painted : Search<Given<std::uint8_t>> {
  using Painter = int (*)(int x, int y, std::uint64_t key);
  Painter paint_current;
  Painter paint_reference;

  Painted(Extent extent, std::string_view content, Painter now, Painter before)
      : Search(extent, content), paint_current(now), paint_reference(before) {}

  Pixels painted(Painter paint) const {
    Pixels pixels;
    for (int y = 0; y < size.rows; ++y) {
      for (int x = 0; x < size.cols; ++x) pixels.push_back(paint(x, y, random_number()));
    }
    return pixels;
  }
  void prepare() override {
    current.assign(painted(paint_current));
    reference.assign(painted(paint_reference));
  }
};

// Too large for the CPU to search. Each macroblock is a copy of a place nearby, with one low bit of
// every pixel flipped, and in noise no other place comes near that.
struct Largest : Problem {
  static constexpr int kSide = 8192;
  static constexpr std::size_t kColumns = kSide / kMacroblockSide;

  Input<std::uint8_t> reference{*this, "reference", {kSide, kSide}, whole_numbers(0, 255)};
  Computed<std::uint8_t> current{
      *this, "current", {kSide, kSide}, [this](std::uint64_t, std::size_t i) { return copied(i); }};
  Output<std::uint32_t> vectors{*this, "vectors", kColumns * kColumns};
  Output<unsigned> sads{*this, "sads", kColumns * kColumns};
  std::uint64_t motion = random_number();

  Largest() : Problem(fmt::format("width = {0}, height = {0}, moved noise", kSide)) {}

  Match planted(std::size_t macroblock) const {
    const std::uint64_t bits = random_bits(motion, macroblock);
    const auto part = [&](int shift) {
      return static_cast<std::int16_t>((bits >> shift & 15) - 8);
    };
    return {{part(0), part(4)}, 256U << (bits >> 8 & 1)};
  }

  std::uint8_t copied(std::size_t pixel) const {
    const int x = static_cast<int>(pixel % kSide);
    const int y = static_cast<int>(pixel / kSide);
    const Match match = planted(y / kMacroblockSide * kColumns + x / kMacroblockSide);
    return reference(std::clamp(y + match.vector.y, 0, kSide - 1),
                     std::clamp(x + match.vector.x, 0, kSide - 1)) ^
           match.sad / 256;
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kMotionSearch.in(answer)(current.data(), reference.data(), kSide, kSide,
                             reinterpret_cast<short2*>(vectors.data()), sads.data(), stream);
  }

  Fault verify() const override {
    if (Fault fault = sads.compare([&](std::size_t i) { return planted(i).sad; })) return fault;
    const Fault fault = vectors.compare(
        [&](std::size_t i) { return std::bit_cast<std::uint32_t>(planted(i).vector); });
    return fault ? Fault(*fault + "\nA vector is shown as one word, with dy in its upper half.")
                 : fault;
  }
};

int speckle(int x, int y, std::uint64_t key) {
  return static_cast<int>(random_bits(key, y * 1024 + x) & 0xFF);
}

// The four macroblocks of a 32 x 32 picture come from the four corners of the search, and so from
// each other's places.
int from_far_corners(int x, int y, std::uint64_t key) {
  return speckle(x < 16 ? x + 15 : x - 16, y < 16 ? y + 15 : y - 16, key);
}

// And here from beyond the picture's four corners.
int from_outside(int x, int y, std::uint64_t key) {
  const auto moved = [](int at, int by) { return std::clamp(at < 16 ? at - by : at + by, 0, 31); };
  return speckle(moved(x, 5), moved(y, 11), key);
}

// Shifted by two, these stripes match in many places, and at (2, 0), (1, 1), (0, -2) and others
// alike.
template <int kShift>
int slanted(int x, int y, std::uint64_t key) {
  return speckle((x + y + kShift) % 4, 0, key);
}

// These match at (2, 0) and at (-2, 0).
template <int kShift>
int upright(int x, int, std::uint64_t key) {
  return speckle((x + kShift) % 4, 0, key);
}

int white(int, int, std::uint64_t) { return 255; }
int black(int, int, std::uint64_t) { return 0; }

// Against white, the SADs run from far below 2^15 to far above.
int half_dark(int x, int y, std::uint64_t key) {
  return speckle(x, y, key) / 4 + (x < 16 ? 0 : 192);
}

// Against themselves, the SADs are 0 for every even dy, and the highest there is for every odd one.
int level_stripes(int, int y, std::uint64_t) { return y % 2 * 255; }

}  // namespace

TEST_CASE("finds the best match in noise", "[correctness]") {
  for (const Extent size :
       {Extent{48, 48}, Extent{16, 16}, Extent{16, 80}, Extent{0, 16}, Extent{16, 0}}) {
    REQUIRE_THAT(answer_to(Noise{size}), is_right());
  }
}

TEST_CASE("searches to the ends of the range, and over the picture's edges", "[correctness]") {
  REQUIRE_THAT(answer_to(Painted{{32, 32}, "the longest vectors", from_far_corners, speckle}),
               is_right());
  REQUIRE_THAT(answer_to(Painted{{32, 32}, "motion from outside", from_outside, speckle}),
               is_right());
}

TEST_CASE("breaks ties by the rule", "[correctness]") {
  REQUIRE_THAT(answer_to(Painted{{16, 16}, "white against black", white, black}), is_right());
  REQUIRE_THAT(answer_to(Painted{{32, 32}, "slanted stripes", slanted<2>, slanted<0>}), is_right());
  REQUIRE_THAT(answer_to(Painted{{16, 48}, "upright stripes", upright<2>, upright<0>}), is_right());
}

TEST_CASE("ranks very large sums", "[correctness]") {
  REQUIRE_THAT(answer_to(Painted{{16, 32}, "white against half dark", white, half_dark}),
               is_right());
  REQUIRE_THAT(answer_to(Painted{{48, 16}, "level stripes", level_stripes, level_stripes}),
               is_right());
}

TEST_CASE("searches large pictures", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Noise{{112, 272}}), is_right());
  REQUIRE_THAT(answer_to(Largest{}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Noise{{64, 80}}), is_right());
}

TEST_CASE("compares several pixels with one instruction", "[efficiency]") {
  constexpr int kMacroblocks = 8;
  constexpr int kWarpWideDifferences = 1024 * 256 / 32;  // for each macroblock, a byte at a time
  const auto instructions = [](const Counts& each) { return each.instructions; };
  REQUIRE_THAT(at_most(counts_on(Noise{{16, 16 * kMacroblocks}}), instructions,
                       kMacroblocks * kWarpWideDifferences * 3, "warp-wide instructions",
                       "Clamp once, while copying to shared memory. Then load whole words, and "
                       "compare their four pixels with __vsadu4."),
               is_met());
}

TEST_CASE("beats comparing bytes in global memory", "[speed]") {
  REQUIRE_THAT(speed_on(Noise{{2160, 3840}}), meets_gate());
}
