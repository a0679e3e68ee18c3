#include <array>
#include <atomic>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(histogram)> kHistogram{"histogram"};

constexpr std::size_t kBins = 256;
constexpr std::size_t kLongest = (std::size_t{1} << 31) - 1;

struct Histogram : Problem {
  std::size_t n;
  Input<std::uint8_t> in;
  Output<std::uint32_t> bins{*this, "bins", kBins};

  explicit Histogram(std::size_t length, int lowest = 0, int highest = 255)
      : Problem(fmt::format("n = {}, values from {} to {}", length, lowest, highest)),
        n(length),
        in(*this, "in", n, whole_numbers(lowest, highest)) {
    in.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kHistogram.in(answer)(in.data(), bins.data(), n, stream);
  }
  Fault verify() const override {
    std::array<std::atomic<std::uint32_t>, kBins> totals{};
    parallel_ranges(n, 1 << 20, [&](std::size_t begin, std::size_t end) {
      std::array<std::uint32_t, kBins> counts{};
      for (std::size_t i = begin; i < end; ++i) ++counts[in[i]];
      for (std::size_t bin = 0; bin < kBins; ++bin) totals[bin] += counts[bin];
    });
    return bins.compare([&](std::size_t bin) { return totals[bin].load(); });
  }
  Work work() const override { return Work::bytes(n + kBins * sizeof(std::uint32_t)); }
};

// Even shared among 2,000 blocks, this gives each of them more than 65,535 equal bytes.
struct EqualBytes : Histogram {
  EqualBytes() : Histogram((1 << 27) + 3, 255, 255) {}

  // A counter that overflows shows only in the whole result.
  std::uint64_t simulated_steps() const override { return 60'000'000; }
};

}  // namespace

TEST_CASE("counts short inputs of awkward lengths", "[correctness]") {
  // First a length that leaves no bin empty, so that bins which were not cleared show as such.
  REQUIRE_THAT(answer_to(Histogram{10000}), is_right());
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(Histogram{n}), is_right());
  REQUIRE_THAT(answer_to(Histogram{70001}), is_right());
}

TEST_CASE("counts when all threads want the same bins", "[correctness]") {
  REQUIRE_THAT(answer_to(Histogram{5003, 0, 0}), is_right());
  REQUIRE_THAT(answer_to(Histogram{5003, 126, 129}), is_right());
}

TEST_CASE("counts long inputs", "[correctness][large]") {
  for (const std::size_t n : {std::size_t{1100009}, std::size_t{kBeyondFloat}, kLongest}) {
    REQUIRE_THAT(answer_to(Histogram{n}), is_right());
  }
}

TEST_CASE("counts beyond 16 bits", "[correctness][large]") {
  REQUIRE_THAT(answer_to(EqualBytes{}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Histogram{10000}), is_right());
}

TEST_CASE("counts inside a block first", "[efficiency]") {
  // Long enough that a fixed grid of a few thousand blocks, each adding its 256 bins, passes.
  constexpr std::size_t kLength = 1 << 21;
  const SimReport counts = counts_on(Histogram{kLength});
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.global_atomics; }, kLength * 3 / 5,
                   "atomic operations on global memory",
                   "Count in shared memory, and give each block far more bytes than it has bins."),
               is_met());
  REQUIRE_THAT(fills_the_gpu(counts, 1), is_met());
}

TEST_CASE("beats atomics on global memory", "[speed]") {
  // Half the usual size is still several times the L2 cache, and the oracle visits every byte.
  REQUIRE_THAT(speed_on(Histogram{streaming_items(2)}), meets_gate());
}
