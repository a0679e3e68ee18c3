#include <algorithm>
#include <numeric>
#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(inclusive_scan)> kScan{"inclusive_scan"};

struct Scan : Problem {
  std::size_t n;
  Input<unsigned> in;
  Output<unsigned> out{*this, "out", n};
  Output<unsigned char> scratch{*this, "scratch", n / 8 + 4096};

  explicit Scan(std::size_t length, Values values = any_bits(), const char* remark = "")
      : Problem(fmt::format("n = {}{}", length, remark)), n(length), in(*this, "in", n, values) {
    in.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kScan.in(answer)(in.data(), out.data(), n, scratch.data(), stream);
  }
  // All the sums would take as much host memory as the GPU's buffers. So only the sum before each
  // stretch is kept, and a thread that asks for consecutive elements goes on from the last.
  Fault verify() const override {
    constexpr std::size_t kStretch = 1 << 12;
    std::vector<unsigned> before(n / kStretch + 2);
    parallel_ranges(n, kStretch, [&](std::size_t begin, std::size_t end) {
      before[begin / kStretch + 1] = sum_of(begin, end);
    });
    std::partial_sum(before.begin(), before.end(), before.begin());

    return out.compare([&](std::size_t i) {
      thread_local std::size_t next = 0;
      thread_local unsigned sum = 0;
      if (i % kStretch == 0 || i != next) sum = before[i / kStretch] + sum_of(i - i % kStretch, i);
      next = i + 1;
      return sum += in[i];
    });
  }
  unsigned sum_of(std::size_t begin, std::size_t end) const {
    unsigned sum = 0;
    for (std::size_t i = begin; i < end; ++i) sum += in[i];
    return sum;
  }
  Work work() const override { return Work::bytes(2 * n * sizeof(unsigned)); }
};

// The simulator can tell what the tiles that it leaves out would publish, and so check the last.
struct Ones : Scan {
  explicit Ones(std::size_t length) : Scan(length, whole_numbers(1, 1), ", all ones") {}

  bool grows_evenly() const override { return true; }
  Fault verify() const override {
    return out.compare([](std::size_t i) { return i + 1; });
  }
};

// Summing the tiles in one kernel and scanning them in another can be fast enough. That moves each
// element three times, where a single pass moves it twice.
Outcome makes_one_pass(const SimReport& counts, std::size_t n) {
  const Counts total = counts.total();
  const double moves = ratio(total.global_loads.ideal_cost + total.global_stores.ideal_cost,
                             n * sizeof(unsigned) / 32);
  const auto grids = std::ranges::count_if(
      counts.launches, [](const SimReport::Launch& launch) { return launch.blocks > 1; });
  if (grids < 2 || moves < 2.9) return {};
  return {
      fmt::format("The call goes over the data more than once: its {} kernels load or store each "
                  "element {:.1f} "
                  "times.\nLet each block keep its tile while it looks back for the sum before it.",
                  counts.launches.size(), moves)};
}

}  // namespace

TEST_CASE("scans short arrays of awkward lengths", "[correctness]") {
  // Small values first, whose sums are easy to follow in a message.
  REQUIRE_THAT(answer_to(Scan{1000, whole_numbers(1, 9)}), is_right());
  for (const std::size_t n : edge_sizes()) REQUIRE_THAT(answer_to(Scan{n}), is_right());
}

// With tiles of up to 10,000 elements or so, a warp must look back more than once.
TEST_CASE("scans an array of many tiles", "[correctness]") {
  REQUIRE_THAT(answer_to(Scan{360007}), is_right());
}

// An answer that takes a total of 0 to mean "not ready yet" waits for ever here.
TEST_CASE("scans an array of zeros", "[correctness]") {
  REQUIRE_THAT(answer_to(Scan{40000, whole_numbers(0, 0)}), is_right());
}

TEST_CASE("scans long arrays", "[correctness][large]") {
  for (const std::size_t n : {2200013, 1 << 30}) REQUIRE_THAT(answer_to(Scan{n}), is_right());
  for (const std::size_t n : {kBeyondFloat, 1 << 30}) REQUIRE_THAT(answer_to(Ones{n}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Scan{10000}), is_right());
}

TEST_CASE("writes the output once", "[efficiency]") {
  constexpr std::size_t kLength = 1 << 17;
  constexpr std::size_t kOutputSectors = kLength * sizeof(unsigned) / 32;
  const SimReport counts = counts_on(Scan{kLength});
  REQUIRE_THAT(
      at_most(
          counts, [](const Counts& c) { return c.global_stores.cost; }, kOutputSectors * 3 / 2,
          "stores of a sector", "Write each element once, with neighbouring threads side by side."),
      is_met());
  REQUIRE_THAT(lanes_at_least(counts, 0.25), is_met());
}

TEST_CASE("makes a single pass (required)", "[efficiency]") {
  constexpr std::size_t kLength = 1 << 17;
  REQUIRE_THAT(makes_one_pass(counts_on(Scan{kLength}), kLength), is_met());
}

TEST_CASE("beats two passes over the data", "[speed]") {
  REQUIRE_THAT(speed_on(Scan{streaming_items(2 * sizeof(unsigned))}), meets_gate());
}
