#include <climits>
#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(keep_above)> kKeepAbove{"keep_above"};

// The values that are kept of any_bits(), by threshold.
constexpr int kNone = INT_MAX;
constexpr int kOneIn4096 = INT_MAX - (1 << 20);
constexpr int kHalf = 0;
constexpr int kSevenIn8 = INT_MIN + (1 << 29);

// All but the lowest int, so that the lowest threshold keeps every one.
constexpr Values kAboveLowest = whole_numbers(INT_MIN + 1, INT_MAX);

constexpr std::size_t scratch_bytes(std::size_t n) { return n / 8 + 4096; }

struct Keep : Problem {
  std::size_t n;
  int threshold;
  Input<int> in;
  Output<int> out{*this, "out", n};
  Output<unsigned> count{*this, "count", 1};
  Output<unsigned char> scratch{*this, "scratch", scratch_bytes(n)};

  Keep(std::size_t length, int limit, Values values = any_bits())
      : Problem(fmt::format("n = {}, threshold = {}", length, limit)),
        n(length),
        threshold(limit),
        in(*this, "in", n, values) {
    in.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kKeepAbove.in(answer)(in.data(), n, threshold, out.data(), count.data(), scratch.data(),
                          stream);
  }
  Fault verify() const override {
    // The slots after the last kept element may hold anything, so they expect what they hold.
    std::vector<int> expected = out.values();
    std::size_t kept = 0;
    for (const int value : in.values()) {
      if (value > threshold) expected[kept++] = value;
    }
    if (Fault fault = count.compare([&](std::size_t) { return kept; })) return fault;
    return out.compare([&](std::size_t i) { return expected[i]; });
  }
  bool keeps_an_order() const override { return true; }
  // For the timed problem, which keeps half.
  Work work() const override { return Work::bytes((n + n / 2) * sizeof(int)); }
};

// The output is the input, which an oracle can tell element by element at any size.
struct KeepAll : Keep {
  explicit KeepAll(std::size_t length) : Keep(length, INT_MIN, kAboveLowest) {}

  bool grows_evenly() const override { return true; }
  Fault verify() const override {
    if (Fault fault = count.compare([&](std::size_t) { return n; })) return fault;
    return out.compare([&](std::size_t i) { return in[i]; });
  }
};

// The numbers of elements before the tiles are odd, and a float would round them beyond 2^24.
struct KeepAllButFirst : Problem {
  static constexpr std::size_t kLength = 1 << 26;

  Computed<int> in{*this, "in", kLength, [](std::uint64_t key, std::size_t i) {
                     return i == 0 ? INT_MIN : kAboveLowest.at<int>(key, i);
                   }};
  Output<int> out{*this, "out", kLength};
  Output<unsigned> count{*this, "count", 1};
  Output<unsigned char> scratch{*this, "scratch", scratch_bytes(kLength)};

  KeepAllButFirst() : Problem(fmt::format("n = {}, and all but in[0] to keep", kLength)) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kKeepAbove.in(answer)(in.data(), kLength, INT_MIN, out.data(), count.data(), scratch.data(),
                          stream);
  }
  bool grows_evenly() const override { return true; }
  Fault verify() const override {
    if (Fault fault = count.compare([](std::size_t) { return kLength - 1; })) return fault;
    const Approximately anything{0, UINT_MAX};
    return out.compare([&](std::size_t i) {
      return i + 1 < kLength ? Approximately{static_cast<double>(in[i + 1]), 0} : anything;
    });
  }
};

}  // namespace

TEST_CASE("compacts short arrays of awkward lengths", "[correctness]") {
  // Small values first: they are easy to follow in a message, and some equal the threshold.
  REQUIRE_THAT(answer_to(Keep{1000, 4, whole_numbers(0, 9)}), is_right());
  // Padding of zeros would be kept here.
  REQUIRE_THAT(answer_to(Keep{1001, -3, whole_numbers(-9, 9)}), is_right());
  // A float cannot tell these apart.
  REQUIRE_THAT(answer_to(Keep{1002, INT_MAX - 9, whole_numbers(INT_MAX - 18, INT_MAX)}),
               is_right());
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(Keep{n, kHalf}), is_right());
}

// An answer that takes a count of 0 to mean "not ready yet" waits for ever here.
TEST_CASE("keeps nothing, little, and everything", "[correctness]") {
  REQUIRE_THAT(answer_to(Keep{40000, kNone}), is_right());
  REQUIRE_THAT(answer_to(Keep{20000, kOneIn4096}), is_right());
  REQUIRE_THAT(answer_to(KeepAll{70001}), is_right());
}

// With tiles of up to 8,192 elements, a warp must look back more than once.
TEST_CASE("keeps the order across many tiles", "[correctness]") {
  REQUIRE_THAT(answer_to(Keep{290011, kHalf}), is_right());
}

TEST_CASE("compacts long arrays", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Keep{2200013, kHalf}), is_right());
  for (const std::size_t n : {kBeyondFloat, 1 << 30})
    REQUIRE_THAT(answer_to(KeepAll{n}), is_right());
  REQUIRE_THAT(answer_to(KeepAllButFirst{}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Keep{10000, kHalf}), is_right());
}

TEST_CASE("reads the input once (required)", "[efficiency]") {
  constexpr std::size_t kLength = 1 << 17;
  const auto ints_loaded = [](const Counts& c) { return c.global_loads.ideal_cost * 8; };
  REQUIRE_THAT(at_most(counts_on(Keep{kLength, kSevenIn8}), ints_loaded, kLength * 7 / 4,
                       "loads of an int from global memory",
                       "That is 1.75 for each element. Let a block keep its tile in registers or "
                       "shared memory while it looks back for the number kept before it."),
               is_met());
}

TEST_CASE("lets neighbouring lanes use neighbouring addresses", "[efficiency]") {
  const SimReport counts = counts_on(Keep{1 << 18, kSevenIn8});
  REQUIRE_THAT(sectors_within(counts, 6), is_met());
  REQUIRE_THAT(fills_the_gpu(counts, 1), is_met());
}

TEST_CASE("beats counting, scanning and scattering", "[speed]") {
  REQUIRE_THAT(speed_on(Keep{streaming_items(sizeof(int) * 3 / 2), kHalf}), meets_gate());
}
