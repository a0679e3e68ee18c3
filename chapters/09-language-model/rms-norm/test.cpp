#include <array>
#include <cmath>
#include <vector>

#include "../support/bf16.hpp"
#include "../support/per_row.hpp"
#include "../support/row_checks.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(add_rms_norm)> kAddRmsNorm{"add_rms_norm"};

struct Size {
  std::size_t rows, cols;
};

template <class Activations>
struct Norm : Problem {
  Size size;
  float epsilon;
  Activations x;
  Activations residual;
  Bf16Input weight;
  Bf16Output sum{*this, "sum", {size.rows, size.cols}};
  Bf16Output y{*this, "y", {size.rows, size.cols}};

  template <class Content>
  Norm(Size extent, float tiny, const Content& content, Values weights)
      : Problem(fmt::format("rows = {}, cols = {}, epsilon = {}", extent.rows, extent.cols, tiny)),
        size(extent),
        epsilon(tiny),
        x(*this, "x", {size.rows, size.cols}, content),
        residual(*this, "residual", {size.rows, size.cols}, content),
        weight(*this, "weight", size.cols, weights) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kAddRmsNorm.in(answer)(x.elements(), residual.elements(), weight.elements(), sum.elements(),
                           y.elements(), int(size.rows), int(size.cols), epsilon, stream);
  }

  double rounded_sum(std::size_t row, std::size_t col) const {
    const std::size_t i = row * size.cols + col;
    return nearest_bf16(double{x[i]} + residual[i]);
  }

  Fault verify() const override {
    Fault in_sum = sum.compare_rounded(
        [&](std::size_t row, std::size_t col) { return Approximately{rounded_sum(row, col), 0}; });
    if (in_sum) return in_sum;

    const PerRow<double> root(size.rows, [&](std::size_t row) {
      double squares = 0;
      for (std::size_t col = 0; col < size.cols; ++col) {
        const double value = rounded_sum(row, col);
        squares += value * value;
      }
      return std::sqrt(squares / double(size.cols) + epsilon);
    });
    // A square meets fewer than `cols` additions, and the root halves their error. The rest is for
    // the root itself, the divisions and the products.
    const double error = (double(size.cols) / 2 + 16) * kFloatRounding;
    return y.compare_rounded([&](std::size_t row, std::size_t col) {
      const double exact = rounded_sum(row, col) / root[row] * weight[col];
      return Approximately{exact, std::abs(exact) * error};
    });
  }

  Work work() const override { return Work::bytes(4 * x.bytes() + weight.bytes()); }
};

// Rows take turns at these magnitudes. Each has an outlier with a good part of its squares.
constexpr std::array kMagnitudes{1.0F, 16.0F, 0x1p-9F, 0x1p13F, 0.0F, 0x1p-16F};

struct Varied : Norm<Bf16Computed> {
  explicit Varied(Size extent, float tiny = 1e-5F)
      : Norm(extent, tiny, formula(extent.cols), reals_up_to(2)) {}

  static Bf16Computed::Formula formula(std::size_t cols) {
    return [cols](std::uint64_t key, std::size_t i) {
      const bool is_outlier = i % cols == outlier_column(key, i / cols, cols);
      const float value = is_outlier ? std::sqrt(float(cols)) : signed_reals().at<float>(key, i);
      return nearest_bf16(value * kMagnitudes.at(i / cols % kMagnitudes.size()));
    };
  }
};

// These values are made on the GPU, which suits the largest problems.
struct Random : Norm<Bf16Input> {
  explicit Random(Size extent, Values values = reals_up_to(4), Values weights = reals_up_to(2))
      : Norm(extent, 1e-5F, values, weights) {
    x.must_be_read_whole();
  }
};

}  // namespace

TEST_CASE("adds and normalises rows of many lengths", "[correctness]") {
  INFO(
      "If only the last digits differ: normalise the sums as they are stored, in BF16. Then stay "
      "in floats, and round y once.");
  const std::vector<Size> sizes{{3, 64},   {1, 8},    {37, 24},  {6, 576},  {3, 1032},
                                {3, 2048}, {3, 2056}, {3, 4096}, {3, 8200}, {0, 8}};
  for (const Size size : sizes) REQUIRE_THAT(answer_to(Varied{size}), is_right());
}

TEST_CASE("adds epsilon to the mean, under the root", "[correctness]") {
  for (const float epsilon : {1e-8F, 1.0F}) {
    REQUIRE_THAT(answer_to(Varied{{6, 136}, epsilon}), is_right());
  }
}

TEST_CASE("has the range of a float", "[correctness]") {
  for (const float step : {0x1p13F, 0x1p-40F}) {
    const Values values{-128, 257, step};
    REQUIRE_THAT(answer_to(Random{{3, 136}, values, values}), is_right());
  }
}

TEST_CASE("normalises the longest rows, and the most", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Varied{{6, 16384}}), is_right());
  REQUIRE_THAT(answer_to(Varied{{3, 16376}}), is_right());
  REQUIRE_THAT(answer_to(Random{{1 << 20, 4096}}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Varied{{4, 576}}), is_right());
}

TEST_CASE("is one kernel, with wide accesses", "[efficiency]") {
  constexpr Size kSize{16, 4096};
  const SimReport counts = counts_on(Random{kSize});
  REQUIRE_THAT(is_one_kernel(counts), is_met());
  // That allows x and residual twice and weight once, at 64 elements to a request.
  REQUIRE_THAT(load_requests_within(counts, kSize.rows * kSize.cols / 64 * 11 / 2), is_met());
  REQUIRE_THAT(sectors_within(counts, 2), is_met());
}

TEST_CASE("beats two kernels", "[speed]") {
  constexpr std::size_t kCols = 4096;
  REQUIRE_THAT(speed_on(Random{{streaming_items(8 * kCols, 1024), kCols}}), meets_gate());
}
