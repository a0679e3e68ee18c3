#include <algorithm>
#include <atomic>
#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(radix_sort)> kRadixSort{"radix_sort"};

struct Keys {
  const char* name;
  Values values;
};

constexpr Keys kRandom{"random keys", any_bits()};
constexpr Keys kOneDigit{"keys from 0 to 99", whole_numbers(0, 99)};
constexpr Keys kTwoDigits{"keys from 0 to 999", whole_numbers(0, 999)};
constexpr Keys kZeros{"zeros", whole_numbers(0, 0)};
// These are what an answer is likely to pad its last tile with.
constexpr Keys kHighest{"the four highest keys", whole_numbers(0xFFFFFFFC, 0xFFFFFFFF)};
// In the second pass all but one key in 257 have the same digit, and the others come late.
constexpr Keys kCrowded{"the 257 highest keys", whole_numbers(0xFFFFFEFF, 0xFFFFFFFF)};

struct Sort : Problem {
  std::size_t n;
  Input<unsigned> in;
  Output<unsigned> out{*this, "out", n};
  Output<unsigned char> scratch{*this, "scratch", 6 * n + 65536};

  explicit Sort(std::size_t length, Keys keys = kRandom, std::uint64_t steps_for_all_blocks = 0)
      : Problem(fmt::format("n = {}, {}", length, keys.name), steps_for_all_blocks),
        n(length),
        in(*this, "in", n, keys.values) {
    in.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kRadixSort.in(answer)(in.data(), out.data(), n, scratch.data(), stream);
  }

  // Sorting the longest arrays on the host would take half a minute. If a sum of hashes of the keys
  // is unchanged, they are the same keys, but for a chance of about 2^-64.
  bool has_the_same_keys(const std::vector<unsigned>& found) const {
    const std::uint64_t salt = random_number();
    std::atomic<std::uint64_t> difference = 0;
    parallel_ranges(n, 1 << 16, [&](std::size_t begin, std::size_t end) {
      std::uint64_t part = 0;
      for (std::size_t i = begin; i < end; ++i)
        part += random_bits(salt, found[i]) - random_bits(salt, in[i]);
      difference += part;
    });
    return difference == 0;
  }

  Fault verify() const override {
    const std::vector<unsigned> found = out.values();
    if (!has_the_same_keys(found)) {
      const auto unwritten = std::ranges::count_if(found, Output<unsigned>::is_poison);
      return fmt::format(
          "out does not hold the same keys as in{}.\nTwo keys may have been given one place, some "
          "may have no tile, or padding may have been written out.",
          unwritten == 0 ? "" : fmt::format(", and has gaps (never written: {})", unwritten));
    }
    const std::size_t i = std::ranges::is_sorted_until(found) - found.begin();
    if (i == n) return std::nullopt;
    return fmt::format(
        "out has the right keys in the wrong order: out[{}] is {:#010x}, and out[{}] is {:#010x}.\n"
        "Every bit needs a pass, the last pass must end in out, and each pass must keep the order "
        "of keys with equal digits.",
        i - 1, found[i - 1], i, found[i]);
  }

  bool keeps_an_order() const override { return true; }
  // Four passes of 8 bits, and one more read for the histograms.
  Work work() const override { return Work::bytes(9 * n * sizeof(unsigned)); }
  // A sample of the blocks of a pass would leave the next pass nothing to read.
  std::uint64_t simulated_steps() const override { return n < (1 << 21) ? 30'000'000 : 2'000'000; }
};

// A sample of the blocks cannot finish a sort, so the simulator runs all of this one. The limit on
// its work is about three times what the plain solution needs.
struct WholeSort : Sort {
  WholeSort(std::size_t length, Keys keys) : Sort(length, keys, 24 * length) {}

  // For an answer that needs more.
  std::uint64_t simulated_steps() const override {
    return n < kBeyondFloat ? 100'000'000 : Sort::simulated_steps();
  }
};

}  // namespace

TEST_CASE("sorts short arrays of awkward lengths", "[correctness]") {
  REQUIRE_THAT(answer_to(Sort{1000, kOneDigit}), is_right());
  // From here on, a pass that mixes up equal digits undoes the pass before it.
  REQUIRE_THAT(answer_to(Sort{1000, kTwoDigits}), is_right());
  for (const std::size_t n : {1, 2, 33, 1025, 4096, 0})
    REQUIRE_THAT(answer_to(Sort{n}), is_right());
}

TEST_CASE("sorts keys that are nearly all equal", "[correctness]") {
  REQUIRE_THAT(answer_to(Sort{4099, kHighest}), is_right());
  REQUIRE_THAT(answer_to(Sort{1027, kZeros}), is_right());
}

// With tiles of up to 10,000 keys, the last has to add up two or more before it.
TEST_CASE("sorts an array of several tiles", "[correctness]") {
  REQUIRE_THAT(answer_to(Sort{24007}), is_right());
}

TEST_CASE("sorts long arrays", "[correctness][large]") {
  // More keys have one digit than 16 bits can count.
  REQUIRE_THAT(answer_to(Sort{80021, kHighest}), is_right());
  // There are more tiles of 2,048 keys than a block has threads, so a scan of their counts loops.
  REQUIRE_THAT(answer_to(WholeSort{2200013, kRandom}), is_right());
  // The last tiles' places take more than 24 bits, even within one digit, and some are odd.
  INFO(
      "The shorter arrays were sorted. This one has more tiles, so look for a scan that stops "
      "short of them. Its length and its last places are also too large for a float, which keeps "
      "only 24 bits.");
  REQUIRE_THAT(answer_to(WholeSort{kBeyondFloat + (1 << 19), kCrowded}), is_right());
}

TEST_CASE("sorts the longest arrays", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Sort{1 << 28}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Sort{2000}), is_right());
}

TEST_CASE("takes several bits in each pass", "[efficiency]") {
  constexpr std::size_t kLength = 1 << 15;
  const SimReport counts = counts_on(Sort{kLength});
  const auto words_moved = [](const Counts& c) {
    return (c.global_loads.ideal_cost + c.global_stores.ideal_cost) * 8;
  };
  REQUIRE_THAT(at_most(counts, words_moved, 36 * kLength, "loads and stores of a global word",
                       "That is 36 for each key. A pass reads a key twice and writes it once, so "
                       "there must be few passes, and tiles far longer than their counts."),
               is_met());
}

TEST_CASE("beats one bit in each pass", "[speed]") {
  REQUIRE_THAT(speed_on(Sort{streaming_items(2 * sizeof(unsigned))}), meets_gate());
}
