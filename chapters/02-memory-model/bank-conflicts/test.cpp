#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(dot_products)> kDotProducts{"dot_products"};

constexpr std::size_t kSize = 32;
constexpr std::size_t kBytesPerGroup = 3 * kSize * kSize * sizeof(float);

// Sums of small whole numbers are exact in any order. Real ones show lost precision.
enum class Numbers { whole, real };

// Each array is a matrix in which group g has the 32 rows from 32 * g on.
struct DotProducts : Problem {
  std::size_t groups;
  bool is_exact;
  Values elements = is_exact ? whole_numbers(-100, 100) : signed_reals();
  Input<float> queries{*this, "queries", {groups * kSize, kSize}, elements};
  Input<float> keys{*this, "keys", {groups * kSize, kSize}, elements};
  Output<float> out{*this, "out", {groups * kSize, kSize}};

  DotProducts(std::size_t group_count, Numbers numbers)
      : Problem(fmt::format("groups = {}", group_count)),
        groups(group_count),
        is_exact(numbers == Numbers::whole) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kDotProducts.in(answer)(queries.data(), keys.data(), out.data(), static_cast<int>(groups),
                            stream);
  }
  // A copy of the inputs makes the oracle faster, but of a huge output only parts are compared.
  Fault verify() const override {
    return out.is_huge() ? compare_with(queries, keys)
                         : compare_with(queries.values(), keys.values());
  }
  template <class Array>
  Fault compare_with(const Array& all_queries, const Array& all_keys) const {
    return out.compare([&](std::size_t row, std::size_t col) {
      const std::size_t query = row * kSize;
      const std::size_t key = (row / kSize * kSize + col) * kSize;
      FloatSum sum;
      for (std::size_t d = 0; d < kSize; ++d)
        sum.add(double{all_queries[query + d]} * all_keys[key + d]);
      return is_exact ? Approximately{sum.value(), 0} : sum.within_rounding();
    });
  }
  Work work() const override {
    return Work::bytes(groups * kBytesPerGroup, groups * 2 * kSize * kSize * kSize);
  }
};

}  // namespace

TEST_CASE("multiplies a few groups", "[correctness]") {
  for (const std::size_t groups : {1, 2, 3, 35, 0}) {
    REQUIRE_THAT(answer_to(DotProducts{groups, Numbers::real}), is_right());
  }
}

TEST_CASE("multiplies many groups", "[correctness][large]") {
  for (const std::size_t groups : {301, 65535}) {
    REQUIRE_THAT(answer_to(DotProducts{groups, Numbers::whole}), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(DotProducts{3, Numbers::real}), is_right());
}

TEST_CASE("keeps its global accesses coalesced", "[efficiency]") {
  REQUIRE_THAT(sectors_within(counts_on(DotProducts{32, Numbers::whole}), 4), is_met());
}

// Several outputs for each thread can be fast enough with the conflicts still there.
TEST_CASE("spreads a warp over the banks (required)", "[efficiency]") {
  REQUIRE_THAT(bank_passes_within(counts_on(DotProducts{8, Numbers::whole}), 2), is_met());
}

TEST_CASE("beats a tile with bank conflicts", "[speed]") {
  // Shared memory sets the pace, so a third of the usual size is enough, and spares the oracle.
  const std::size_t groups = streaming_items(3 * kBytesPerGroup, 256);
  REQUIRE_THAT(speed_on(DotProducts{groups, Numbers::whole}), meets_gate());
}
