#include <numeric>
#include <random>
#include <vector>

#include "../support/children.hpp"
#include "../support/pending_limit.hpp"
#include "api.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(sparse_multiply)> kMultiply{"sparse_multiply"};

constexpr int kLong = 4096;  // entries that are worth a launch by any measure

// The long rows are spread evenly, and the last row is one.
struct Layout {
  int rows = 0;
  int cols = 1000;
  int longest_short = 32;
  int long_rows = 0;
  int shortest_long = kLong;
  int longest = 2 * kLong;
  int max_children = PendingLimit::kDefault;
  bool has_fractions = false;  // otherwise whole numbers, whose sums are exact in any order
};

std::vector<int> draw_row_starts(const Layout& layout, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<int> starts(layout.rows + 1);
  for (int row = 0; row < layout.rows; ++row) {
    starts[row + 1] = static_cast<int>(random() % (layout.longest_short + 1));
  }
  std::uniform_int_distribution<int> long_length(layout.shortest_long, layout.longest);
  for (int i = 0; i < layout.long_rows; ++i) {
    starts[layout.rows - i * (layout.rows / layout.long_rows)] = long_length(random);
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

struct Multiply : Problem {
  Layout layout;
  // More than max_children may allow: a GPU can hang when the limit is exceeded.
  PendingLimit limit{PendingLimit::kDefault};
  std::vector<int> starts = draw_row_starts(layout, random_number());
  std::size_t entries = starts.back();
  Values numbers = layout.has_fractions ? signed_reals() : whole_numbers(-3, 3);
  Given<int> row_starts{*this, "row_starts", starts.size()};
  Input<int> columns{*this, "columns", entries, whole_numbers(0, layout.cols - 1)};
  Input<float> values{*this, "values", entries, numbers};
  Input<float> x{*this, "x", static_cast<std::size_t>(layout.cols), numbers};
  Output<float> y{*this, "y", starts.size() - 1};

  explicit Multiply(const Layout& chosen)
      : Problem(fmt::format("{} rows, {} of them long, max_children = {}", chosen.rows,
                            chosen.long_rows, chosen.max_children)),
        layout(chosen) {
    row_starts.assign(starts);
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    const SparseMatrix a{layout.rows,       layout.cols,    starts.back(),
                         row_starts.data(), columns.data(), values.data()};
    kMultiply.in(answer)(a, x.data(), y.data(), layout.max_children, stream);
  }
  Fault verify() const override {
    if (Fault fault = limit.changed()) return fault;
    std::vector<FloatSum> sums(layout.rows);
    parallel_ranges(sums.size(), 64, [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) {
        for (int i = starts[row]; i < starts[row + 1]; ++i) {
          sums[row].add(static_cast<double>(values[i]) * x[columns[i]]);
        }
      }
    });
    if (layout.has_fractions) {
      return y.compare([&](std::size_t row) { return sums[row].within_rounding(); });
    }
    return y.compare([&](std::size_t row) { return sums[row].value(); });
  }
  Work work() const override {
    return Work::bytes(4 * (2 * entries + 2 * starts.size()), 2 * entries);
  }
};

// While it exists, simulated warps take turns at every atomic, so that a count which can lose an
// update does lose one.
struct TakingTurns {
  TakingTurns() { set_schedule("interleaved"); }
  TakingTurns(const TakingTurns&) = delete;
  TakingTurns& operator=(const TakingTurns&) = delete;
  ~TakingTurns() { set_schedule(kUsualSchedule); }
};

constexpr Layout kCrowded{.rows = 20, .long_rows = 20, .max_children = 8};

// Equal rows, which lie just on a threshold that is made from the number of entries.
constexpr Layout one_too_many(int max_children, int length) {
  const int rows = max_children + 1;
  return {.rows = rows,
          .long_rows = rows,
          .shortest_long = length,
          .longest = length,
          .max_children = max_children};
}

}  // namespace

TEST_CASE("multiplies matrices with short rows", "[correctness]") {
  for (const int rows : {1000, 1, 2, 33, 256, 257, 0}) {
    REQUIRE_THAT(answer_to(Multiply{{.rows = rows, .cols = 77}}), is_right());
  }
}

TEST_CASE("multiplies matrices with long rows", "[correctness]") {
  REQUIRE_THAT(answer_to(Multiply{{.rows = 300, .long_rows = 3}}), is_right());
  REQUIRE_THAT(answer_to(Multiply{{.rows = 1, .long_rows = 1}}), is_right());
  REQUIRE_THAT(
      answer_to(Multiply{{.rows = 70, .long_rows = 10, .shortest_long = 33, .longest = kLong}}),
      is_right());
  REQUIRE_THAT(
      answer_to(Multiply{{.rows = 100, .long_rows = 2, .longest = kLong, .has_fractions = true}}),
      is_right());
}

TEST_CASE("multiplies more long rows than it may launch grids", "[correctness]") {
  REQUIRE_THAT(answer_to(Multiply{kCrowded}), is_right());
  REQUIRE_THAT(answer_to(Multiply{{.rows = 50, .long_rows = 2, .max_children = 1}}), is_right());
}

TEST_CASE("multiplies over a thousand long rows", "[correctness][large]") {
  INFO("Every row is long here. A list of long rows needs room for all, or a way to do the rest.");
  REQUIRE_THAT(answer_to(Multiply{{.rows = 1030, .long_rows = 1030, .longest = kLong}}),
               is_right());
}

TEST_CASE("multiplies large matrices", "[correctness][large]") {
  constexpr int kMost = 1 << 20;
  const std::vector<Layout> layouts{
      {.rows = kMost,
       .cols = kMost,
       .longest_short = 2,
       .long_rows = 1,
       .shortest_long = kMost,
       .longest = kMost},
      {.rows = 32, .long_rows = 32, .shortest_long = kMost, .longest = kMost},
      {.rows = 2, .long_rows = 2, .shortest_long = 66001, .longest = 67000, .max_children = 1},
      {.rows = 2048, .long_rows = is_simulated() ? 128 : 2048}};
  for (const Layout& layout : layouts) REQUIRE_THAT(answer_to(Multiply{layout}), is_right());
}

TEST_CASE("hands the long rows to child grids", "[build]") {
  // A count of launches that goes on from call to call has long used up the smaller limit.
  for (const int most : {Layout().max_children, 8}) {
    const auto children = children_on(
        Multiply{{.rows = 300, .long_rows = 3, .longest = kLong, .max_children = most}});
    REQUIRE_THAT(at_least(children, 1,
                          "Three of these rows have 4096 entries, and belong in child grids. Every "
                          "call may launch max_children anew."),
                 is_met());
  }
}

TEST_CASE("launches no more grids than it may", "[build]") {
  const TakingTurns schedule;
  for (const Layout& layout : {kCrowded, one_too_many(1, kLong), one_too_many(2000, 1024)}) {
    const auto children = children_on(Multiply{layout});
    REQUIRE_THAT(at_most(children, layout.max_children,
                         "That is max_children. Raise the threshold to fit, or count the launches "
                         "with one atomic each."),
                 is_met());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Multiply{{.rows = 300}}), is_right());
}

TEST_CASE("shares out the long rows, and only those", "[efficiency]") {
  const SimReport counts =
      counts_on(Multiply{{.rows = 1000, .long_rows = 4, .shortest_long = 2 * kLong}});
  REQUIRE_THAT(at_most(children_in(counts), 20,
                       "Only 4 of these rows are long. A launch costs more than a short row does."),
               is_met());
  REQUIRE_THAT(lanes_at_least(counts, 0.25), is_met());
}

TEST_CASE("beats a thread for each row", "[speed]") {
  REQUIRE_THAT(speed_on(Multiply{{.rows = 1 << 20,
                                  .cols = 1 << 20,
                                  .long_rows = 64,
                                  .shortest_long = 1 << 15,
                                  .longest = 1 << 17}}),
               meets_gate());
}
