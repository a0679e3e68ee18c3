#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(sgemm)> kSgemm{"sgemm"};

constexpr std::size_t kLongestSide = 8192;

struct Dimensions {
  std::size_t m, n, k;
};

// Compared element by element, within the rounding of a float sum.
struct Product : Problem {
  std::size_t m, n, k;
  Input<float> a;
  Input<float> b;
  Output<float> c{*this, "c", {m, n}};

  explicit Product(Dimensions size, Values a_values = signed_reals(),
                   Values b_values = signed_reals())
      : Problem(fmt::format("m = {}, n = {}, k = {}", size.m, size.n, size.k)),
        m(size.m),
        n(size.n),
        k(size.k),
        a(*this, "a", {m, k}, a_values),
        b(*this, "b", {k, n}, b_values) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kSgemm.in(answer)(a.data(), b.data(), c.data(), int(m), int(n), int(k), stream);
  }
  FloatSum element(std::size_t row, std::size_t col) const {
    FloatSum sum;
    for (std::size_t i = 0; i < k; ++i) sum.add(double{a(row, i)} * b(i, col));
    return sum;
  }
  Fault verify() const override {
    return c.compare([&](auto row, auto col) { return element(row, col).within_rounding(); });
  }
  Work work() const override {
    return Work::flops(2 * m * n * k, (m * k + k * n + m * n) * sizeof(float));
  }
};

// Too large to multiply on the host. Whole numbers make every element exact, so c * x must equal
// a * (b * x) for a random vector x, which takes far less work to test (Freivalds' check). The
// values of a have 12 bits, one more than half precision and TF32 can hold.
struct LargeProduct : Product {
  explicit LargeProduct(Dimensions size)
      : Product(size, whole_numbers(-4095, 4095), whole_numbers(-3, 3)) {}

  template <class Matrix>
  static std::vector<double> times(const Matrix& matrix, std::size_t rows,
                                   const std::vector<double>& x) {
    std::vector<double> y(rows);
    parallel_for(rows, [&](std::size_t row) {
      double sum = 0;
      for (std::size_t i = 0; i < x.size(); ++i) sum += matrix[row * x.size() + i] * x[i];
      y[row] = sum;
    });
    return y;
  }

  Fault verify() const override {
    // The simulator may have run only some blocks, and is slower than this oracle in any case.
    if (is_simulated()) {
      return c.compare([&](auto row, auto col) { return element(row, col).value(); });
    }
    std::vector<double> x(n);
    for (std::size_t i = 0; i < n; ++i) x[i] = whole_numbers(1, 1000).at<int>(random_number(), i);
    const std::vector<float> found = c.values();
    const std::vector<double> left = times(found, m, x);
    const std::vector<double> right = times(a, m, times(b, k, x));

    std::size_t wrong_row = 0;
    while (wrong_row < m && left[wrong_row] == right[wrong_row]) ++wrong_row;
    if (wrong_row == m) return std::nullopt;
    const Fault fault = c.compare([&](std::size_t row, std::size_t col) {
      return Approximately{row == wrong_row ? element(row, col).value() : 0,
                           row == wrong_row ? 0 : kAnything};
    });
    return fault.value_or("c is wrong.") + "\nOnly the first wrong row was examined in full.";
  }

  static constexpr double kAnything = 1e300;  // but NaN
};

}  // namespace

TEST_CASE("multiplies small matrices of awkward shapes", "[correctness]") {
  const std::vector<Dimensions> sizes{{70, 100, 37}, {1, 1, 1},     {64, 64, 64},   {1, 131, 5},
                                      {131, 1, 5},   {33, 31, 129}, {128, 256, 32}, {129, 132, 20},
                                      {5, 7, 0},     {0, 7, 5},     {7, 0, 5}};
  for (const Dimensions size : sizes) REQUIRE_THAT(answer_to(Product{size}), is_right());
}

TEST_CASE("multiplies large matrices", "[correctness][large]") {
  // 2,200 leaves a short last group if tiles are taken in groups, whatever their size.
  const std::vector<Dimensions> sizes{{1000, 777, 131},     {kLongestSide, 3, 5},
                                      {3, kLongestSide, 5}, {3, 5, kLongestSide},
                                      {3, 5, 2053},         {2200, 300, 2},
                                      {300, 2200, 2},       {kLongestSide, kLongestSide, 32}};
  for (const Dimensions size : sizes) REQUIRE_THAT(answer_to(LargeProduct{size}), is_right());
  constexpr Dimensions kLargest{kLongestSide, kLongestSide, kLongestSide};
  REQUIRE_THAT(answer_to(Surveyed<LargeProduct>{kLargest}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Product{{70, 100, 37}}), is_right());
}

TEST_CASE("uses each loaded value several times", "[efficiency]") {
  constexpr Dimensions kSize{128, 256, 64};
  constexpr std::size_t kWarpMultiplyAdds = kSize.m * kSize.n * kSize.k / 32;
  const auto loads = [](const Counts& c) {
    return c.global_loads.requests + c.shared_loads.requests;
  };
  REQUIRE_THAT(
      at_most(counts_on(LargeProduct{kSize}), loads, kWarpMultiplyAdds * 4 / 5, "warp-wide loads",
              "With a patch of sums in registers, one load feeds several multiply-adds. If you "
              "have one, check that the grid has only one block for each tile of c."),
      is_met());
}

TEST_CASE("beats one thread for each element", "[speed]") {
  // A laptop's GPU would spend seconds in the baseline at the full size.
  const std::size_t side = gpu().multiprocessors >= 64 ? 4096 : 2048;
  REQUIRE_THAT(speed_on(LargeProduct{{side, side, side}}), meets_gate());
}
