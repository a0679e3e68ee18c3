#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "../support/bf16.hpp"
#include "../support/per_row.hpp"
#include "../support/row_checks.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(softmax)> kSoftmax{"softmax"};

constexpr float kMasked = -std::numeric_limits<float>::infinity();

struct Size {
  std::size_t rows, cols;
};

struct Place {
  std::uint64_t key;
  std::size_t row, col, cols;

  float noise() const { return signed_reals().at<float>(key, row * cols + col); }
  bool is_outlier() const { return col == outlier_column(key, row, cols); }
};

struct Scores {
  const char* name;
  float (*at)(Place);
};

// The outlier has about half of its row's weight.
float ordinary(Place p) { return p.is_outlier() ? std::log(float(p.cols)) + 2 : 4 * p.noise(); }

constexpr Scores kOrdinary{"ordinary scores", ordinary};
constexpr Scores kHuge{"scores up to 1,024",
                       [](Place p) { return p.is_outlier() ? 1024 : 1024 * p.noise(); }};
constexpr Scores kVeryNegative{"scores near -1,024",
                               [](Place p) { return -1024 + 16 * std::abs(p.noise()); }};
constexpr Scores kRising{"rising scores",
                         [](Place p) { return 200 * float(p.col) / float(p.cols) - 190; }};
// By turns a row is masked at its end, at its start, at random, but for one entry, and wholly.
constexpr Scores kWithMasks{"masked scores", [](Place p) {
                              const std::array is_masked{p.col > p.cols / 3, p.col < p.cols * 2 / 3,
                                                         p.noise() > 0, !p.is_outlier(), true};
                              return is_masked.at(p.row % 5) ? kMasked : ordinary(p) - 110;
                            }};

template <class ScoreBuffer>
struct Softmax : Problem {
  Size size;
  ScoreBuffer x;
  Bf16Output y{*this, "y", {size.rows, size.cols}};

  template <class Content>
  Softmax(Size extent, const char* what, Content content)
      : Problem(fmt::format("rows = {}, cols = {}, {}", extent.rows, extent.cols, what)),
        size(extent),
        x(*this, "x", {size.rows, size.cols}, content) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kSoftmax.in(answer)(x.elements(), y.elements(), int(size.rows), int(size.cols), stream);
  }

  struct Row {
    double max = 0;
    double sum = 0;
    double error = 0;  // of a result, as a share of it
  };

  Row summarise(std::size_t row) const {
    std::vector<double> scores;
    for (std::size_t col = 0; col < size.cols; ++col) {
      if (const float score = x[row * size.cols + col]; score != kMasked) scores.push_back(score);
    }
    if (scores.empty()) return {};
    const auto [lowest, highest] = std::ranges::minmax(scores);
    Row summary{highest};
    for (const double score : scores) summary.sum += std::exp(score - highest);
    // On its way into the sum, a term can meet an addition and a rescaling for each other term.
    // They cost six roundings. Rounding an exponent costs in proportion to the scores' size.
    const double roundings = 6.0 * double(scores.size()) + 16 * std::max(-lowest, highest) + 32;
    summary.error = roundings * kFloatRounding;
    return summary;
  }

  Fault verify() const override {
    const PerRow<Row> rows(size.rows, [&](std::size_t row) { return summarise(row); });
    return y.compare_rounded([&](std::size_t row, std::size_t col) {
      const float score = x[row * size.cols + col];
      if (score == kMasked) return Approximately{0, 0};
      const Row& summary = rows[row];
      const double exact = std::exp(score - summary.max) / summary.sum;
      return Approximately{exact, exact * summary.error + std::numeric_limits<float>::min()};
    });
  }

  Work work() const override { return Work::bytes(x.bytes() + y.bytes()); }
};

struct Patterned : Softmax<Bf16Computed> {
  explicit Patterned(Size extent, Scores scores = kOrdinary)
      : Softmax(extent, scores.name, [=](std::uint64_t key, std::size_t i) {
          return nearest_bf16(scores.at({key, i / extent.cols, i % extent.cols, extent.cols}));
        }) {}
};

// These scores are made on the GPU, which suits the largest problems.
struct Random : Softmax<Bf16Input> {
  explicit Random(Size extent) : Softmax(extent, "random scores", reals_up_to(8)) {
    x.must_be_read_whole();
  }
};

}  // namespace

TEST_CASE("normalises rows of any length", "[correctness]") {
  INFO(
      "If only the last digits differ: add nothing to the sum, keep every value in a float until "
      "the end, and then round it once, to nearest.");
  const std::vector<Size> sizes{{3, 100},  {1, 1},    {5, 2},    {9, 7},    {35, 8},   {3, 33},
                                {3, 256},  {3, 257},  {3, 1028}, {3, 1032}, {3, 4096}, {3, 4099},
                                {3, 4104}, {2, 8200}, {0, 8},    {3, 0}};
  for (const Size size : sizes) REQUIRE_THAT(answer_to(Patterned{size}), is_right());
}

TEST_CASE("is stable, however large or small the scores", "[correctness]") {
  INFO("A float cannot hold exp(89) or exp(-104). Subtract the row's own maximum first.");
  for (const Scores scores : {kHuge, kVeryNegative, kRising}) {
    for (const Size size : {Size{3, 37}, Size{2, 4104}}) {
      REQUIRE_THAT(answer_to(Patterned{size, scores}), is_right());
    }
  }
}

TEST_CASE("gives masked entries and masked rows zeros", "[correctness]") {
  INFO("Minus infinity less minus infinity is NaN, and so is 0 / 0.");
  for (const Size size : {Size{5, 3}, Size{5, 64}, Size{5, 777}, Size{5, 2560}}) {
    REQUIRE_THAT(answer_to(Patterned{size, kWithMasks}), is_right());
  }
}

TEST_CASE("normalises rows that are too long for a block to hold", "[correctness][large]") {
  for (const Size size : {Size{2, 16392}, Size{2, 32768}, Size{2, 32776}, Size{2, 1 << 18}}) {
    REQUIRE_THAT(answer_to(Patterned{size}), is_right());
  }
  REQUIRE_THAT(answer_to(Patterned{{5, 50257}, kWithMasks}), is_right());
  REQUIRE_THAT(answer_to(Patterned{{5, 49152}, kWithMasks}), is_right());
  REQUIRE_THAT(answer_to(Patterned{{2, 70000}, kRising}), is_right());
}

TEST_CASE("normalises the most rows, and the most elements", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Random{{1 << 20, 4096}}), is_right());
  REQUIRE_THAT(answer_to(Random{{1 << 20, 4095}}), is_right());
  REQUIRE_THAT(answer_to(Random{{1048320, 4097}}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Patterned{{4, 1000}}), is_right());
}

TEST_CASE("reads a long row at most twice", "[efficiency]") {
  constexpr Size kSize{2, 1 << 16};
  constexpr std::size_t kSectors = kSize.rows * kSize.cols / 16;
  REQUIRE_THAT(at_most(
                   counts_on(Random{kSize}), [](const Counts& c) { return c.global_loads.cost; },
                   kSectors * 5 / 2, "loads of a sector",
                   "Find the maximum and the sum in one pass, and rescale the sum whenever the "
                   "maximum grows."),
               is_met());
}

TEST_CASE("moves many bytes with each request", "[efficiency]") {
  constexpr Size kSize{16, 4096};
  const SimReport counts = counts_on(Random{kSize});
  REQUIRE_THAT(load_requests_within(counts, kSize.rows * kSize.cols / 32 * 5 / 4), is_met());
  REQUIRE_THAT(sectors_within(counts, 2), is_met());
}

TEST_CASE("beats three passes", "[speed]") {
  constexpr std::size_t kCols = 4096;
  REQUIRE_THAT(speed_on(Random{{streaming_items(4 * kCols, 1024), kCols}}), meets_gate());
}
