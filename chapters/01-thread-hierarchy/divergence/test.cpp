#include <array>
#include <bit>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(scramble)> kScramble{"scramble"};

constexpr std::size_t kLongest = (std::size_t{1} << 31) - 1;

constexpr std::size_t kKinds = 4;

std::uint32_t mixed(std::size_t kind, std::uint32_t x, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    if (kind == 0) x = (x ^ (x >> 15)) * 0x2C1B3C6D + 1;
    if (kind == 1) x = std::rotl(x * (2 * x + 1), 5) ^ 0x9E3779B9;
    if (kind == 2) x = std::rotl(x ^ 0x7F4A7C15, 11) * 9;
    if (kind == 3) x = std::rotl(x + (x * x | 5), 16);
  }
  return x;
}

struct Scramble : Problem {
  std::size_t n;
  int rounds;
  Input<std::uint32_t> in;
  Output<std::uint32_t> out{*this, "out", n};

  Scramble(std::size_t length, int round_count, Values values = any_bits())
      : Problem(fmt::format("n = {}, rounds = {}", length, round_count)),
        n(length),
        rounds(round_count),
        in(*this, "in", n, values) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kScramble.in(answer)(in.data(), out.data(), n, rounds, stream);
  }
  Fault verify() const override {
    return out.compare([&](std::size_t i) { return mixed(i % kKinds, in[i], rounds); });
  }
};

// Billions of rounds would take the host many seconds. So the timed inputs are drawn from a few
// thousand values, whose results the oracle works out once.
struct LongScramble : Scramble {
  static constexpr std::uint32_t kLowest = 0x9D2C5680;
  static constexpr std::uint32_t kValues = 4096;
  std::vector<std::array<std::uint32_t, kKinds>> results;

  LongScramble(std::size_t length, int round_count)
      : Scramble(length, round_count, whole_numbers(kLowest, kLowest + kValues - 1)),
        results(kValues) {
    for (std::uint32_t value = 0; value < kValues; ++value) {
      for (std::size_t kind = 0; kind < kKinds; ++kind) {
        results[value][kind] = mixed(kind, kLowest + value, rounds);
      }
    }
  }

  Fault verify() const override {
    return out.compare([&](std::size_t i) { return results[in[i] - kLowest][i % kKinds]; });
  }
};

}  // namespace

TEST_CASE("scrambles short arrays of awkward lengths", "[correctness]") {
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(Scramble{n, 3}), is_right());
}

// Here the grid has no spare threads, which could make up for a group that is not whole.
TEST_CASE("scrambles arrays that fill whole blocks", "[correctness]") {
  for (std::size_t n = 32; n <= 1024; n += 32) REQUIRE_THAT(answer_to(Scramble{n, 1}), is_right());
}

TEST_CASE("makes exactly the rounds that it is asked for", "[correctness]") {
  for (const int rounds : {0, 1, 2, 16, 37, 1000}) {
    REQUIRE_THAT(answer_to(Scramble{301, rounds}), is_right());
  }
}

TEST_CASE("scrambles the lowest and the highest values too", "[correctness]") {
  INFO("No value can stand for a missing element: an input may be 0, or 0xFFFFFFFF.");
  REQUIRE_THAT(answer_to(Scramble{301, 3, whole_numbers(-2, 2)}), is_right());
}

TEST_CASE("scrambles long arrays", "[correctness][large]") {
  for (const std::size_t n : {std::size_t{1100009}, std::size_t{kBeyondFloat}, kLongest}) {
    REQUIRE_THAT(answer_to(Scramble{n, 2}), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Scramble{10000, 3}), is_right());
}

TEST_CASE("keeps a warp's lanes together", "[efficiency]") {
  const SimReport counts = counts_on(Scramble{8192, 200});
  REQUIRE_THAT(lanes_at_least(counts, 0.6), is_met());

  const Counts baseline = baseline_counts_on(Scramble{8192, 200}).total();
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.instructions; },
                   baseline.instructions * 2 / 3, "warp instructions",
                   "Computing all four kinds and keeping one costs as much as branching."),
               is_met());
}

TEST_CASE("beats warps that take all four branches", "[speed]") {
  constexpr std::size_t kElementsPerSm = 1 << 15;
  REQUIRE_THAT(speed_on(LongScramble{kElementsPerSm * gpu().multiprocessors, 1000}), meets_gate());
}
