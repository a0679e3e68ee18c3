#include <algorithm>
#include <numeric>
#include <vector>

#include "../support/narrow_output.hpp"
#include "../support/tensor_loads.hpp"
#include "api.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"
#include "pooled_rows.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(gemm_bf16)> kGemm{"gemm_bf16"};

struct Dimensions {
  std::size_t m, n, k;
};

// The inputs are whole multiples of a power of two. A float adds their products without error, in
// any order, while the sums stay below 2^24 such units. So the only error is the last rounding, to
// BF16, and the oracle makes that too: the tolerance is 0.
//
// With kUsual, that is certain up to k = 1,040. At k = 16,384, 2^24 is 24 standard deviations away.
constexpr Values kUsual{-127, 255, 0x1p-7F};
// These need all 8 bits of a BF16, lie outside the range of a half, and allow k up to 256.
constexpr Values kHuge{-255, 511, 0x1p+20F};
constexpr Values kTiny{-255, 511, 0x1p-35F};

class Factor : public Given<__nv_bfloat16> {
 public:
  Factor(Problem& problem, std::string name, std::size_t rows, std::size_t cols, Values values)
      : Given(problem, std::move(name), {rows, cols}), matrix_{rows, cols, values} {}

  void draw(std::uint64_t key) {
    matrix_.key = key;
    if (!is_simulated()) {
      produce([&](__nv_bfloat16* elements) { fill(elements, matrix_); });
      return;
    }
    std::vector<__nv_bfloat16> elements(shape().elements());
    for (std::size_t i = 0; i < elements.size(); ++i) {
      elements[i] =
          __float2bfloat16(matrix_.of_kind(matrix_.kind(i / matrix_.cols), i % matrix_.cols));
    }
    assign(elements);
  }

  std::vector<std::vector<double>> pool() const {
    std::vector<std::vector<double>> rows(matrix_.pool(), std::vector<double>(matrix_.cols));
    for (std::size_t kind = 0; kind < rows.size(); ++kind) {
      for (std::size_t i = 0; i < matrix_.cols; ++i) rows[kind][i] = matrix_.of_kind(kind, i);
    }
    return rows;
  }

  std::vector<std::size_t> kinds() const {
    std::vector<std::size_t> all(matrix_.rows);
    for (std::size_t row = 0; row < all.size(); ++row) all[row] = matrix_.kind(row);
    return all;
  }

 private:
  PooledRows matrix_;
};

struct Product : Problem {
  Dimensions size;
  Factor a;
  Factor b;
  NarrowOutput<__nv_bfloat16> c{*this, "c", {size.m, size.n}};

  explicit Product(Dimensions sides, Values a_values = kUsual, Values b_values = kUsual)
      : Problem(fmt::format("m = {}, n = {}, k = {}", sides.m, sides.n, sides.k)),
        size(sides),
        a(*this, "a", size.m, size.k, a_values),
        b(*this, "b", size.n, size.k, b_values) {}

  void prepare() override {
    a.draw(random_bits(random_number(), 0));
    b.draw(random_bits(random_number(), 1));
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kGemm.in(answer)(a.data(), b.data(), c.elements(), int(size.m), int(size.n), int(size.k),
                     stream);
  }
  Fault verify() const override {
    const auto a_pool = a.pool();
    const auto b_pool = b.pool();
    std::vector<std::vector<float>> products(a_pool.size());
    parallel_for(a_pool.size(), [&](std::size_t i) {
      for (const std::vector<double>& b_row : b_pool) {
        const double sum = std::inner_product(b_row.begin(), b_row.end(), a_pool[i].begin(), 0.0);
        products[i].push_back(__bfloat162float(__float2bfloat16_rn(float(sum))));
      }
    });
    const std::vector<std::size_t> a_kinds = a.kinds();
    const std::vector<std::size_t> b_kinds = b.kinds();
    return c.compare_numbers(
        [&](std::size_t row, std::size_t col) { return products[a_kinds[row]][b_kinds[col]]; });
  }
  // Enough for one tile of 128 x 128 to go all along the longest k.
  std::uint64_t simulated_steps() const override { return size.k > 1024 ? 20'000'000 : 10'000'000; }
};

// The call before it has taken the same memory for matrices of another shape.
struct SecondProduct : Product {
  SecondProduct() : Product({64, 64, 32}) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kGemm.in(answer)(a.data(), b.data(), c.elements(), 32, 32, 64, stream);
    Product::call(answer, stream);
  }
};

Outcome counted_at_least(std::uint64_t found, std::uint64_t least, std::string_view what) {
  if (found >= least) return {};
  return {fmt::format("Only {} of the {} {}.", found, least, what)};
}

}  // namespace

TEST_CASE("multiplies small matrices of awkward shapes", "[correctness]") {
  REQUIRE_THAT(answer_to(Product{{48, 80, 32}}), is_right());
  REQUIRE_THAT(answer_to(Product{{144, 272, 80}}), is_right());
}

TEST_CASE("multiplies the same memory in another shape", "[correctness]") {
  INFO("A tensor map that is kept fits only while the address and both sides stay the same.");
  REQUIRE_THAT(answer_to(SecondProduct{}), is_right());
}

TEST_CASE("keeps the precision and the range of BF16", "[correctness]") {
  REQUIRE_THAT(answer_to(Product{{16, 16, 16}, kHuge, kTiny}), is_right());
}

TEST_CASE("takes more steps along k than a ring has stages", "[correctness]") {
  REQUIRE_THAT(answer_to(Product{{80, 32, 528}}), is_right());
}

// The simulated GPU has 8 SMs. For a real one, the large cases do the same.
TEST_CASE("takes many tiles", "[correctness]") {
  REQUIRE_THAT(answer_to(Product{{1168, 16, 48}}), is_right());
}

TEST_CASE("multiplies large matrices", "[correctness][large]") {
  const Dimensions many_tiles =
      is_simulated() ? Dimensions{528, 784, 144} : Dimensions{2576, 2320, 336};
  const std::vector<Dimensions> sizes{many_tiles,        {16384, 16, 48}, {16, 16384, 48},
                                      {32, 48, 16384},   {16, 16, 2096},  {2192, 272, 16},
                                      {16384, 16384, 16}};
  for (const Dimensions size : sizes) REQUIRE_THAT(answer_to(Product{size}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Product{{48, 80, 32}}), is_right());
}

TEST_CASE("loads with the TMA, and multiplies with wgmma (required)", "[efficiency]") {
  // Whole tiles, so that none of what is counted is padding.
  constexpr Dimensions kSize{256, 256, 128};
  const SimReport counts = counts_on(Product{kSize});
  const Counts total = counts.total();
  // The manifest forbids the tensor cores' other instructions.
  REQUIRE_THAT(counted_at_least(total.matrix_multiply_adds, kSize.m * kSize.n * kSize.k,
                                "multiply-adds use wgmma"),
               is_met());

  // The TMA's traffic counts as loads and stores too, so it is taken out of each line's.
  SimReport by_threads = counts;
  for (SimReport::Line& line : by_threads.lines) {
    std::uint64_t& sectors = line.counts.global_loads.cost;
    sectors -= std::min(sectors, line.counts.bulk_copy_bytes / 32);
  }
  constexpr std::size_t kInputBytes = (kSize.m + kSize.n) * kSize.k * sizeof(__nv_bfloat16);
  REQUIRE_THAT(counted_at_least(bytes_loaded_through_maps(counts), kInputBytes,
                                "bytes of a and b pass through a tensor map"),
               is_met());
  // A quarter of one input leaves room for a table or a counter of tiles.
  REQUIRE_THAT(
      at_most(
          by_threads, [](const Counts& c) { return c.global_loads.cost; }, kInputBytes / 8 / 32,
          "loads of a sector by threads", "Leave the loading of both a and b to the TMA."),
      is_met());
}

TEST_CASE("beats wmma, with sides of 4,096", "[speed]") {
  REQUIRE_THAT(speed_on(Product{{4096, 4096, 4096}}), meets_gate());
}

TEST_CASE("beats wmma, with sides of 8,192", "[speed]") {
  REQUIRE_THAT(speed_on(Product{{8192, 8192, 8192}}), meets_gate());
}
