#include <array>
#include <atomic>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(histogram)> kHistogram{"histogram"};

constexpr std::size_t kBins = 256;
constexpr std::size_t kLongest = (std::size_t{1} << 31) - 1;
// Long enough that a fixed grid of a few thousand blocks, each adding its 256 bins, passes.
constexpr std::size_t kCountedLength = 1 << 21;

struct Histogram : Problem {
  std::size_t n;
  Input<std::uint8_t> in;
  Output<std::uint32_t> bins{*this, "bins", kBins};

  explicit Histogram(std::size_t length, int lowest = 0, int highest = 255,
                     std::uint64_t steps_for_all_blocks = 0)
      : Problem(fmt::format("n = {}, values from {} to {}", length, lowest, highest),
                steps_for_all_blocks),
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
  // A counter that overflows shows only in the whole result.
  EqualBytes() : Histogram((1 << 27) + 3, 255, 255, 150'000'000) {}
};

// Only the simulator can tell.
bool answer_reads_once() {
  if (!is_simulated()) return false;
  const SimReport counts = counts_on(Histogram{kCountedLength});
  return counts.total().global_loads.ideal_cost * 32 < kCountedLength * 9 / 8;
}

// This gives more than 65,535 equal bytes to each of 32,000 warps.
struct MostEqualBytes : Histogram {
  bool reads_once = answer_reads_once();

  MostEqualBytes() : Histogram(2'100'000'011, 255, 255) {}

  // Blocks that add their own counts to the result must add as many bytes as they have read. A
  // counter that has overflowed has lost at least half of its count.
  Fault verify_sample() const override {
    const kernelcraft_sim_reads reads = reads_of(in.data());
    if (!reads_once || writes_to(bins.data()).updating_blocks < reads.blocks) return std::nullopt;
    const std::uint32_t counted = bins.values_in(255, 256).front();
    if (counted > reads.bytes * 6 / 10) return std::nullopt;
    return fmt::format(
        "a counter has overflowed.\nAt this size the simulator runs a sample of the blocks. They "
        "have read {} bytes, but bins[255] is only {}. A counter of 16 bits holds up to 65,535.",
        reads.bytes, counted);
  }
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
  REQUIRE_THAT(answer_to(MostEqualBytes{}), is_right());
}

TEST_CASE("counts beyond 16 bits", "[correctness][large]") {
  INFO(
      "All bytes are equal here. A counter of 8 bits wraps after 255, and one of 16 after 65,535. "
      "A float rounds counts above 2^24.");
  REQUIRE_THAT(answer_to(EqualBytes{}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Histogram{10000}), is_right());
}

TEST_CASE("counts inside a block first", "[efficiency]") {
  const SimReport counts = counts_on(Histogram{kCountedLength});
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.global_atomics; }, kCountedLength * 3 / 5,
                   "atomic operations on global memory",
                   "Count in shared memory, and give each block far more bytes than it has bins."),
               is_met());
  REQUIRE_THAT(fills_the_gpu(counts, 1), is_met());
}

TEST_CASE("beats atomics on global memory", "[speed]") {
  // Half the usual size is still several times the L2 cache, and the oracle visits every byte.
  REQUIRE_THAT(speed_on(Histogram{streaming_items(2)}), meets_gate());
}
