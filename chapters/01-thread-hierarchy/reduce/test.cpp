#include <atomic>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(reduce_sum)> kReduceSum{"reduce_sum"};

constexpr std::size_t kLongest = (std::size_t{1} << 31) - 1;

struct Sum : Problem {
  std::size_t n;
  Input<float> in;
  Output<float> out{*this, "out", 1};

  Sum(std::size_t length, Values values)
      : Problem(fmt::format("n = {}", length)), n(length), in(*this, "in", n, values) {
    in.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kReduceSum.in(answer)(in.data(), out.data(), n, stream);
  }
  Work work() const override { return Work::bytes(n * sizeof(float), n); }
};

// The signs are random, so a sum of k terms is about 58 * sqrt(k): far below 2^24 even for a
// billion terms. Every order of adding them is therefore exact, and one lost term shows.
struct WholeSum : Sum {
  explicit WholeSum(std::size_t length) : Sum(length, whole_numbers(-100, 100)) {}

  Fault verify() const override {
    std::atomic<std::int64_t> total = 0;
    parallel_ranges(n, 1 << 18, [&](std::size_t begin, std::size_t end) {
      std::int64_t part = 0;
      for (std::size_t i = begin; i < end; ++i) part += static_cast<std::int64_t>(in[i]);
      total += part;
    });
    return out.compare([&](std::size_t) { return static_cast<float>(total.load()); });
  }
};

struct RealSum : Sum {
  explicit RealSum(std::size_t length) : Sum(length, signed_reals()) {}

  Fault verify() const override {
    FloatSum sum;
    for (std::size_t i = 0; i < n; ++i) sum.add(in[i]);
    return out.compare([&](std::size_t) { return sum.within_rounding(); });
  }
};

// A long loop and an atomic for each thread would be fast enough, with no cooperation at all.
Outcome threads_cooperate(const SimReport& counts) {
  std::uint64_t threads = 0;
  for (const auto& launch : counts.launches) threads += launch.blocks * launch.threads_per_block;
  return at_most(
      counts, [](const Counts& c) { return c.global_atomics; }, threads / 4,
      "atomic operations on global memory",
      "Let the threads of a block, or of a warp, combine their sums before one of them adds.");
}

}  // namespace

TEST_CASE("sums short arrays of awkward lengths", "[correctness]") {
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(WholeSum{n}), is_right());
  // Enough for the threads of a grid that fills the GPU to come round their loop again.
  REQUIRE_THAT(answer_to(WholeSum{300007}), is_right());
}

TEST_CASE("keeps the precision of a float", "[correctness]") {
  for (const std::size_t n : {7, 1, 33, 300}) REQUIRE_THAT(answer_to(RealSum{n}), is_right());
}

TEST_CASE("sums long arrays", "[correctness][large]") {
  for (const std::size_t n : {std::size_t{2000003}, std::size_t{kBeyondFloat}, kLongest}) {
    REQUIRE_THAT(answer_to(WholeSum{n}), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(WholeSum{10000}), is_right());
}

TEST_CASE("adds up inside a block first", "[efficiency]") {
  constexpr std::size_t kLength = 1 << 17;
  const SimReport counts = counts_on(WholeSum{kLength});
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.global_atomics; }, kLength / 16,
                   "atomic operations on global memory",
                   "They all want one address, so they happen one after another."),
               is_met());
  REQUIRE_THAT(fills_the_gpu(counts, 1), is_met());
}

TEST_CASE("lets threads combine their sums (required)", "[efficiency]") {
  REQUIRE_THAT(threads_cooperate(counts_on(WholeSum{1 << 17})), is_met());
}

TEST_CASE("beats one atomic addition for each element", "[speed]") {
  REQUIRE_THAT(speed_on(WholeSum{streaming_items(sizeof(float))}), meets_gate());
}
