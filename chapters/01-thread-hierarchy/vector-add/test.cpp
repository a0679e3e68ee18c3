#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(vector_add)> kVectorAdd{"vector_add"};

constexpr std::size_t kLongest = (std::size_t{1} << 31) - 1;

struct VectorAdd : Problem {
  std::size_t n;
  Input<float> a{*this, "a", n, signed_reals()};
  Input<float> b{*this, "b", n, signed_reals()};
  Output<float> out{*this, "out", n};

  explicit VectorAdd(std::size_t length) : Problem(fmt::format("n = {}", length)), n(length) {
    a.must_be_read_whole();
    b.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kVectorAdd.in(answer)(a.data(), b.data(), out.data(), n, stream);
  }
  // One addition has one right result, so there is no tolerance.
  Fault verify() const override {
    return out.compare([&](std::size_t i) { return a[i] + b[i]; });
  }
  Work work() const override { return Work::bytes(3 * n * sizeof(float), n); }
};

}  // namespace

TEST_CASE("adds short vectors of awkward lengths", "[correctness]") {
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(VectorAdd{n}), is_right());
  // 1,025 blocks of 256, the first length at which <<<threads, blocks>>> fails.
  REQUIRE_THAT(answer_to(VectorAdd{1024 * 256 + 1}), is_right());
}

TEST_CASE("adds long vectors", "[correctness][large]") {
  for (const std::size_t n : large_sizes()) REQUIRE_THAT(answer_to(VectorAdd{n}), is_right());
}

TEST_CASE("adds the longest vectors", "[correctness][large]") {
  REQUIRE_THAT(answer_to(VectorAdd{kLongest}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(VectorAdd{10000}), is_right());
}

TEST_CASE("gives the whole GPU work", "[efficiency]") {
  const SimReport counts = counts_on(VectorAdd{1 << 18});
  REQUIRE_THAT(fills_the_gpu(counts, 1), is_met());
  REQUIRE_THAT(lanes_at_least(counts, 0.5), is_met());
}

TEST_CASE("beats a single block", "[speed]") {
  REQUIRE_THAT(speed_on(VectorAdd{streaming_items(3 * sizeof(float))}), meets_gate());
}
