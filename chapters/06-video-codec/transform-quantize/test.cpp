#include <algorithm>
#include <memory>

#include "../support/transform.hpp"
#include "api.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;
using namespace kernelcraft::video;

namespace {

const Entry<decltype(transform_quantize)> kTransformQuantize{"transform_quantize"};

// `Planes` is the kind of buffer that the two pictures are.
template <class Planes>
struct Code : Problem {
  Extent size;
  int qp;
  std::size_t width = size.cols;
  std::size_t height = size.rows;
  std::size_t blocks = width * height / 16;
  Planes current;
  Planes prediction;
  Output<std::int16_t> levels{*this, "levels", 16 * blocks};
  Output<std::uint8_t> reconstruction{*this, "reconstruction", {height, width}};

  template <class... More>
  Code(Extent extent, int quantiser, More... more)
      : Problem(
            fmt::format("width = {}, height = {}, qp = {}", extent.cols, extent.rows, quantiser)),
        size(extent),
        qp(quantiser),
        current(*this, "current", {height, width}, more...),
        prediction(*this, "prediction", {height, width}, more...) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kTransformQuantize.in(answer)(current.data(), prediction.data(), size.cols, size.rows, qp,
                                  levels.data(), reconstruction.data(), stream);
  }

  struct CodedBlock {
    Levels levels;
    std::array<std::uint8_t, 16> pixels;
  };

  // `current_at` and `prediction_at` give a pixel by its index.
  template <class Pixels>
  Fault compare_with(const Pixels& current_at, const Pixels& prediction_at) const {
    const Quantiser quantiser(qp);
    const auto code = [&](std::size_t index) {
      const std::size_t corner = index / (width / 4) * 4 * width + index % (width / 4) * 4;
      Block predicted{};
      Block residual{};
      for (int i = 0; i < 16; ++i) {
        const std::size_t at = corner + i / 4 * width + i % 4;
        predicted[i] = prediction_at[at];
        residual[i] = current_at[at] - predicted[i];
      }
      CodedBlock coded{quantiser.quantise(forward_transform(residual)), {}};
      residual = inverse_transform(quantiser.dequantise(coded.levels));
      for (int i = 0; i < 16; ++i) coded.pixels[i] = std::clamp(predicted[i] + residual[i], 0, 255);
      return coded;
    };

    // Few blocks of a huge picture are compared, so those are coded when they are asked for.
    const std::size_t stored = levels.is_huge() ? 0 : blocks;
    const auto table = std::make_unique_for_overwrite<CodedBlock[]>(stored);
    parallel_ranges(stored, 1 << 14, [&](std::size_t begin, std::size_t end) {
      for (std::size_t index = begin; index < end; ++index) table[index] = code(index);
    });
    const auto level = [&](std::size_t i) {
      return stored > 0 ? table[i / 16].levels[i % 16] : code(i / 16).levels[i % 16];
    };
    const auto pixel = [&](std::size_t y, std::size_t x) {
      const std::size_t index = y / 4 * (width / 4) + x / 4;
      const std::size_t i = y % 4 * 4 + x % 4;
      return stored > 0 ? table[index].pixels[i] : code(index).pixels[i];
    };

    if (const Fault fault = levels.compare(level)) {
      return *fault +
             "\nIndex i is level i % 16, in zigzag order, of block i / 16. Its multiplier goes by "
             "its row and column before the zigzag. Try your steps on the task page's example.";
    }
    if (const Fault fault = reconstruction.compare(pixel)) {
      return *fault +
             "\nThe levels are right. The inverse transform takes the rows first, and its >> 1 "
             "rounds down, which / 2 does not do for negative numbers.";
    }
    return std::nullopt;
  }
  Work work() const override { return Work::bytes(5 * width * height); }
};

// Two pictures of noise, between `darkest` and `brightest`.
struct Noise : Code<Input<std::uint8_t>> {
  Noise(Extent extent, int quantiser, int darkest = 0, int brightest = 255)
      : Code(extent, quantiser, whole_numbers(darkest, brightest)) {}

  Fault verify() const override { return compare_with(current, prediction); }
};

// Residuals of 255 and -255 in the pattern of each coefficient, which make it as large as it gets.
struct Extremes : Code<Given<std::uint8_t>> {
  explicit Extremes(int quantiser) : Code({8, 64}, quantiser) {}

  void prepare() override {
    constexpr int kSigns[4][4] = {{1, 1, 1, 1}, {1, 1, -1, -1}, {1, -1, -1, 1}, {1, -1, 1, -1}};
    std::vector<std::uint8_t> pixels;
    for (std::size_t y = 0; y < height; ++y) {
      for (std::size_t x = 0; x < width; ++x) {
        const std::size_t pattern = (x / 4 + random_number()) % 16;
        const int sign = kSigns[pattern / 4][y % 4] * kSigns[pattern % 4][x % 4];
        pixels.push_back((sign > 0) == (y < 4) ? 255 : 0);
      }
    }
    current.assign(pixels);
    for (std::uint8_t& pixel : pixels) pixel = 255 - pixel;
    prediction.assign(pixels);
  }
  Fault verify() const override { return compare_with(current.values(), prediction.values()); }
};

// A picture whose blocks go through a whole family of residuals.
struct Family : Code<Given<std::uint8_t>> {
  Family(int side, int quantiser, int (*residual)(int block, int pixel))
      : Code({side, side}, quantiser) {
    std::vector<std::uint8_t> now;
    std::vector<std::uint8_t> before;
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        const int difference = residual(y / 4 * (side / 4) + x / 4, y % 4 * 4 + x % 4);
        now.push_back(std::max(difference, 0));
        before.push_back(std::max(-difference, 0));
      }
    }
    current.assign(now);
    prediction.assign(before);
  }

  Fault verify() const override { return compare_with(current.values(), prediction.values()); }
};

// The first coefficient is the sum of a block's residuals, and here it is the block's number.
int every_sum(int block, int pixel) { return std::min((block + pixel) / 16, 255); }

int every_choice_of_signs(int block, int pixel) { return (block >> pixel & 1) != 0 ? 255 : -255; }

}  // namespace

TEST_CASE("codes noise at every qp", "[correctness]") {
  for (int qp = 0; qp <= 51; ++qp) REQUIRE_THAT(answer_to(Noise{{16, 32}, qp}), is_right());
}

TEST_CASE("codes pictures of awkward sizes", "[correctness]") {
  for (const Extent size : {Extent{16, 16}, Extent{0, 16}, Extent{16, 0}, Extent{48, 112},
                            Extent{16, 528}, Extent{272, 16}}) {
    REQUIRE_THAT(answer_to(Noise{size, 9}), is_right());
  }
}

TEST_CASE("codes the smallest residuals, and the largest", "[correctness]") {
  REQUIRE_THAT(answer_to(Noise{{32, 48}, 16, 0, 9}), is_right());
  REQUIRE_THAT(answer_to(Noise{{32, 48}, 16, 246, 255}), is_right());
  REQUIRE_THAT(answer_to(Noise{{32, 48}, 16, 77, 77}), is_right());
  for (const int qp : {0, 28, 51}) REQUIRE_THAT(answer_to(Extremes{qp}), is_right());
}

TEST_CASE("codes the rare blocks that need every bit of an int", "[correctness][large]") {
  INFO("A float is too coarse for the quantiser, and 16 bits are too few for the inverse.");
  for (int qp = 0; qp < 6; ++qp) REQUIRE_THAT(answer_to(Family{256, qp, every_sum}), is_right());
  REQUIRE_THAT(answer_to(Family{1024, 50, every_choice_of_signs}), is_right());
}

TEST_CASE("codes large pictures", "[correctness][large]") {
  for (const Extent size : {Extent{48, 8192}, Extent{8192, 144}, Extent{8192, 8192}}) {
    REQUIRE_THAT(answer_to(Noise{size, 27}), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Noise{{64, 80}, 20}), is_right());
}

TEST_CASE("stores the levels in wide pieces", "[efficiency]") {
  constexpr Extent kSize{64, 512};
  constexpr int kLeastSectors = 3 * kSize.rows * kSize.cols / 32;
  const auto sectors = [](const Counts& each) { return each.global_stores.cost; };
  REQUIRE_THAT(at_most(counts_on(Noise{kSize, 20}), sectors, 5 * kLeastSectors, "stores to sectors",
                       "Each block's levels fill a sector of their own. Store them with a few wide "
                       "stores, or let neighbouring lanes store neighbouring levels."),
               is_met());
}

TEST_CASE("beats moving one value at a time", "[speed]") {
  REQUIRE_THAT(speed_on(Noise{{8192, 8192}, 26}), meets_gate());
}
