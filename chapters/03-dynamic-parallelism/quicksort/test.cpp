#include <algorithm>
#include <array>
#include <climits>
#include <vector>

#include "../support/children.hpp"
#include "../support/pending_limit.hpp"
#include "api.hpp"
#include "base/text.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(quicksort)> kQuicksort{"quicksort"};

enum class Order { random, ascending, descending, equal, few };

std::string describe(const std::vector<Order>& orders, std::size_t n) {
  constexpr std::array kNames{"random", "ascending", "descending", "all equal", "of five values"};
  std::vector<std::string> names;
  names.reserve(orders.size());
  for (const Order order : orders) names.emplace_back(kNames.at(static_cast<int>(order)));
  return fmt::format("n = {}, keys {}", n, join(names, ", then "));
}

unsigned key_at(Order order, std::uint64_t seed, std::size_t i, std::size_t n) {
  constexpr std::array<unsigned, 5> kFew{0, 7, 1U << 31, UINT_MAX - 1, UINT_MAX};
  const std::uint64_t bits = random_bits(seed, i);
  const std::uint64_t gap = UINT_MAX / n;
  switch (order) {
    case Order::ascending:
      return static_cast<unsigned>(i * gap + bits % gap);
    case Order::descending:
      return static_cast<unsigned>((n - 1 - i) * gap + bits % gap);
    case Order::equal:
      return static_cast<unsigned>(seed);
    case Order::few:
      return kFew.at(bits % kFew.size());
    case Order::random:
      break;
  }
  return static_cast<unsigned>(bits);
}

// One array for each order, and one call for each array.
struct Sort : Problem {
  std::size_t n;
  std::vector<Order> orders;
  PendingLimit limit{PendingLimit::kRaised};
  InOut<unsigned> keys{*this, "keys", orders.size() * n};
  Output<unsigned> spare{*this, "spare", n};

  Sort(std::size_t length, const std::vector<Order>& all)
      : Problem(describe(all, length)), n(length), orders(all) {}

  void prepare() override {
    const std::uint64_t seed = random_number();
    std::vector<unsigned> all(orders.size() * n);
    parallel_ranges(all.size(), 1 << 16, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) all[i] = key_at(orders[i / n], seed, i % n, n);
    });
    keys.assign(all);
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    for (std::size_t i = 0; i < orders.size(); ++i) {
      kQuicksort.in(answer)(keys.data() + i * n, spare.data(), static_cast<int>(n), stream);
    }
  }
  Fault verify() const override {
    if (Fault fault = limit.changed()) return fault;
    std::vector<unsigned> expected = keys.before();
    parallel_for(orders.size(),
                 [&](std::size_t i) { std::ranges::sort(std::span(expected).subspan(i * n, n)); });
    return keys.compare([&](std::size_t i) { return expected[i]; });
  }
};

constexpr std::size_t kBeyondShared = 13001;  // more keys than 48 KiB hold

}  // namespace

TEST_CASE("sorts short arrays of awkward lengths", "[correctness]") {
  for (const std::size_t n : {100, 1, 2, 3, 33, 513, 2048, 2049, 0}) {
    REQUIRE_THAT(answer_to(Sort{n, {Order::random}}), is_right());
  }
  REQUIRE_THAT(answer_to(Sort{kBeyondShared, {Order::random}}), is_right());
}

TEST_CASE("sorts keys that are in order, or equal", "[correctness]") {
  REQUIRE_THAT(answer_to(Sort{2500, {Order::ascending}}), is_right());
  REQUIRE_THAT(answer_to(Sort{2500, {Order::descending}}), is_right());
  REQUIRE_THAT(answer_to(Sort{kBeyondShared, {Order::equal}}), is_right());
  REQUIRE_THAT(answer_to(Sort{kBeyondShared, {Order::few}}), is_right());
}

TEST_CASE("sorts long arrays", "[correctness][large]") {
  constexpr std::size_t kLongest = 1 << 20;
  REQUIRE_THAT(answer_to(Sort{kLongest, {Order::equal}}), is_right());
  // Only a finished sort can be judged, and of so many keys the simulator finishes only equal ones.
  const std::size_t n = is_simulated() ? 66001 : kLongest;
  for (const Order order : {Order::random, Order::descending, Order::few}) {
    REQUIRE_THAT(answer_to(Sort{n, {order}}), is_right());
  }
  REQUIRE_THAT(answer_to(Sort{n / 3, {Order::ascending}}), is_right());
}

TEST_CASE("recurses in child grids", "[build]") {
  const auto children = children_on(Sort{50000, {Order::few}});
  REQUIRE_THAT(at_least(children, 1,
                        "The kernel that partitions a range should launch the work on its sides."),
               is_met());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Sort{2049, {Order::random}}), is_right());
}

TEST_CASE("keeps the recursion short, wide and on the GPU", "[efficiency]") {
  constexpr std::size_t kLength = 1 << 15;
  constexpr std::uint64_t kTailLaunchStream = 3;  // it and the default streams run grids in order
  const SimReport counts = counts_on(Sort{kLength, {Order::ascending}});
  REQUIRE_THAT(at_most(children_in(counts), kLength / 64,
                       "Below a cut-off, sort a range in the block that has it."),
               is_met());
  REQUIRE_THAT(
      at_most(
          counts, [](const Counts& c) { return c.global_loads.ideal_cost; }, kLength / 8 * 32,
          "loads of a sector",
          "That is 32 times over the keys, which are ascending. Does the pivot halve them?"),
      is_met());
  if (std::ranges::none_of(children_in(counts), [](const SimReport::Launch& child) {
        return child.blocks > 1 || child.stream > kTailLaunchStream;
      })) {
    FAIL(
        "No child grid lets two ranges be sorted at once.\nA block's default stream runs its grids "
        "one after the other, and so does the tail stream. Use cudaStreamFireAndForget.");
  }
}

TEST_CASE("beats recursion on the host", "[speed]") {
  REQUIRE_THAT(speed_on(Sort{1 << 18, {Order::random, Order::ascending, Order::descending}}),
               meets_gate());
}
