#include <numeric>
#include <vector>

#include "../support/half_input.hpp"
#include "../support/sample.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(hgemm)> kHgemm{"hgemm"};

struct Dimensions {
  std::size_t m, n, k;
};

// Whole numbers keep every sum exact in a float, whatever the order and the way of rounding. The
// wide ones need all 11 bits of a half, so sums in half precision and inputs cut to BF16 fail.
constexpr Values kWide = whole_numbers(-2047, 2047);
constexpr Values kNarrow = whole_numbers(-3, 3);
constexpr Approximately kAnyNumber{0, 1e300};

struct Product : Problem {
  std::size_t m, n, k;
  HalfInput a;
  HalfInput b;
  Output<float> c{*this, "c", {m, n}};

  explicit Product(Dimensions size, Values a_values = kWide, Values b_values = kNarrow)
      : Problem(fmt::format("m = {}, n = {}, k = {}", size.m, size.n, size.k)),
        m(size.m),
        n(size.n),
        k(size.k),
        a(*this, "a", {m, k}, a_values),
        b(*this, "b", {k, n}, b_values) {}

  void prepare() override {
    a.draw(random_bits(random_number(), 0));
    b.draw(random_bits(random_number(), 1));
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kHgemm.in(answer)(a.data(), b.data(), c.data(), int(m), int(n), int(k), stream);
  }
  double element(std::size_t row, std::size_t col) const {
    double sum = 0;
    for (std::size_t i = 0; i < k; ++i) sum += double{a[row * k + i]} * b[i * n + col];
    return sum;
  }
  Fault verify() const override {
    std::vector<float> a_rows(m * k);
    std::vector<float> b_columns(n * k);
    for (std::size_t i = 0; i < m * k; ++i) a_rows[i] = a[i];
    for (std::size_t i = 0; i < n * k; ++i) b_columns[i] = b[i % k * n + i / k];
    // Of a huge product, the oracle takes a sample of whole rows.
    const Sample sample(m, m * n > 1 << 24 ? 300 : m + 1, random_number());
    std::vector<char> is_checked(m);
    for (std::size_t row = 0; row < m; ++row) is_checked[row] = char(sample.has(row));
    return c.compare([&](std::size_t row, std::size_t col) {
      if (is_checked[row] == 0) return kAnyNumber;
      const float* left = a_rows.data() + row * k;
      return Approximately{std::inner_product(left, left + k, b_columns.data() + col * k, 0.0), 0};
    });
  }
};

// Too large to multiply on the host. But c * x must equal a * (b * x) for a random vector x.
struct LargeProduct : Product {
  using Product::Product;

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
    std::vector<double> x(n);
    for (std::size_t i = 0; i < n; ++i) x[i] = whole_numbers(1, 1000).at<int>(random_number(), i);
    const std::vector<double> left = times(c.values(), m, x);
    const std::vector<double> right = times(a, m, times(b, k, x));

    std::size_t wrong_row = 0;
    while (wrong_row < m && left[wrong_row] == right[wrong_row]) ++wrong_row;
    if (wrong_row == m) return std::nullopt;
    const Fault fault = c.compare([&](std::size_t row, std::size_t col) {
      return row == wrong_row ? Approximately{element(row, col), 0} : kAnyNumber;
    });
    return fault.value_or("c is wrong.") + "\nOnly the first wrong row was examined in full.";
  }
};

}  // namespace

TEST_CASE("multiplies small matrices of awkward shapes", "[correctness]") {
  const std::vector<Dimensions> sizes{{48, 80, 32},   {16, 16, 16}, {16, 272, 48}, {144, 16, 112},
                                      {128, 128, 64}, {32, 16, 0},  {0, 16, 16},   {16, 0, 16}};
  for (const Dimensions size : sizes) REQUIRE_THAT(answer_to(Product{size}), is_right());
}

TEST_CASE("keeps all bits of both inputs, and their fractions", "[correctness]") {
  constexpr Values kFractions{-2047, 4095, 0x1p-11F};
  REQUIRE_THAT(answer_to(Product{{32, 48, 208}, kNarrow, kFractions}), is_right());
}

TEST_CASE("multiplies large matrices", "[correctness][large]") {
  const Dimensions many_tiles =
      is_simulated() ? Dimensions{400, 528, 144} : Dimensions{1008, 784, 528};
  const std::vector<Dimensions> sizes{many_tiles,        {16384, 16, 16}, {16, 16384, 16},
                                      {32, 48, 16384},   {16, 16, 2096},  {2192, 272, 16},
                                      {16384, 16384, 16}};
  for (const Dimensions size : sizes) REQUIRE_THAT(answer_to(Product{size}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Product{{48, 80, 64}}), is_right());
}

TEST_CASE("multiplies on the tensor cores, and reuses what it loads", "[efficiency]") {
  constexpr Dimensions kSize{128, 128, 256};
  constexpr std::size_t kProducts = kSize.m * kSize.n * kSize.k;
  const SimReport counts = counts_on(Product{kSize});
  Outcome on_tensor_cores;
  if (counts.total().matrix_multiply_adds < kProducts) {
    on_tensor_cores.fault = fmt::format("Only {} of the {} multiply-adds use the tensor cores.",
                                        counts.total().matrix_multiply_adds, kProducts);
  }
  REQUIRE_THAT(on_tensor_cores, is_met());

  // Two fragments of 16 sectors for each product of 16 x 16 x 16.
  constexpr std::size_t kSectorsWithoutReuse = kProducts / 4096 * 32;
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.global_loads.ideal_cost; },
                   kSectorsWithoutReuse * 2 / 5, "loads of 32 bytes",
                   "Tensor cores starve unless each loaded fragment is used 2.5 times or more."),
               is_met());
}

TEST_CASE("beats the register tiles of sgemm", "[speed]") {
  const std::size_t side = gpu().multiprocessors >= 64 ? 4096 : 2048;
  REQUIRE_THAT(speed_on(LargeProduct{{side, side, side}}), meets_gate());
}
