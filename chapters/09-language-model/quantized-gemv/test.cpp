#include <algorithm>
#include <vector>

#include "../support/bf16.hpp"
#include "../support/row_checks.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(quantized_gemv)> kQuantizedGemv{"quantized_gemv"};

constexpr std::size_t kCodesInWord = 8;
constexpr std::size_t kGroup = 64;

struct Size {
  std::size_t rows, cols;
};

// Whole numbers from -most to most, times a power of two. A float holds every sum of their products
// exactly, in any order. It does so even if an answer adds 128 to each code and corrects for that
// afterwards, since 143 * cols times the two `most` stays below 2^24 in every case here.
constexpr Values multiples(std::int64_t most, float step) {
  return {-most, static_cast<std::uint64_t>(2 * most + 1), step};
}

struct Numbers {
  Values scales = multiples(2, 0x1p-6F);
  Values x = multiples(3, 0x1p-2F);
};

struct Product : Problem {
  Size size;
  Input<std::uint32_t> codes{*this, "codes", {size.rows, size.cols / kCodesInWord}, any_bits()};
  Bf16Input scales;
  Bf16Input x;
  Bf16Output y{*this, "y", size.rows};

  explicit Product(Size extent, Numbers numbers = {})
      : Problem(fmt::format("rows = {}, cols = {}", extent.rows, extent.cols)),
        size(extent),
        scales(*this, "scales", {size.rows, size.cols / kGroup}, numbers.scales),
        x(*this, "x", size.cols, numbers.x) {
    codes.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kQuantizedGemv.in(answer)(codes.data(), scales.elements(), x.elements(), y.elements(),
                              int(size.rows), int(size.cols), stream);
  }

  Fault verify() const override {
    const std::vector<Bf16> vector = x.values();
    return y.compare_rounded([&](std::size_t row) {
      double sum = 0;
      for (std::size_t first = 0; first < size.cols; first += kCodesInWord) {
        std::uint32_t word = codes(row, first / kCodesInWord);
        double of_word = 0;
        for (std::size_t col = first; col < first + kCodesInWord; ++col, word >>= 4) {
          of_word += (double(word & 15) - 8) * vector[col];
        }
        sum += of_word * scales(row, first / kGroup);
      }
      return Approximately{sum, 0};
    });
  }

  Work work() const override {
    return Work::bytes(codes.bytes() + scales.bytes(), 2 * size.rows * size.cols);
  }
  std::uint64_t simulated_steps() const override { return 3'000'000; }
};

}  // namespace

TEST_CASE("multiplies matrices of awkward shapes", "[correctness]") {
  INFO("The first code of a word is in its lowest bits, and 8 stands for 0.");
  const std::vector<Size> sizes{{8, 64},    {1, 64},    {67, 128}, {33, 576}, {16, 1024},
                                {13, 1088}, {31, 1536}, {6, 4160}, {0, 64}};
  for (const Size size : sizes) REQUIRE_THAT(answer_to(Product{size}), is_right());
}

TEST_CASE("keeps all bits of weights and products", "[correctness]") {
  INFO("A code times a scale, or times x, has more bits than a BF16 or a half. Use floats.");
  const Values wide = multiples(255, 0x1p-8F);
  REQUIRE_THAT(answer_to(Product{{100, 192}, {wide, multiples(2, 1)}}), is_right());
  REQUIRE_THAT(answer_to(Product{{100, 192}, {multiples(2, 1), wide}}), is_right());
}

TEST_CASE("multiplies the smallest numbers, and the largest", "[correctness]") {
  for (const Values values : {multiples(16, 0x1p-24F), multiples(16, 0x1p12F)}) {
    REQUIRE_THAT(answer_to(Product{{20, 192}, {values, values}}), is_right());
  }
}

TEST_CASE("multiplies the longest rows, and the most", "[correctness][large]") {
  for (const Size size : {Size{37, 16384}, Size{2500, 192}, Size{1 << 18, 16384}}) {
    REQUIRE_THAT(answer_to(Product{size}), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Product{{40, 576}}), is_right());
}

TEST_CASE("loads many weights with each request", "[efficiency]") {
  constexpr Size kSize{1024, 1024};
  const SimReport counts = counts_on(Product{kSize});
  REQUIRE_THAT(load_requests_within(counts, kSize.rows * kSize.cols / 48), is_met());
  // That leaves room for lanes that each read their own stretch of x, which a cache holds.
  REQUIRE_THAT(sectors_within(counts, 4), is_met());
  REQUIRE_THAT(fills_the_gpu(counts, 1), is_met());
}

TEST_CASE("beats a load for each weight", "[speed]") {
  constexpr std::size_t kCols = 4096;
  const std::size_t rows = std::min<std::size_t>(streaming_items(kCols / 2, 1024), 1 << 18);
  REQUIRE_THAT(speed_on(Product{{rows, kCols}}), meets_gate());
}
