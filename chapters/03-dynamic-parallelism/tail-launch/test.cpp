#include <random>
#include <vector>

#include "../support/children.hpp"
#include "../support/pending_limit.hpp"
#include "api.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(settle_sand)> kSettle{"settle_sand"};

// Sweeps until nothing topples, and returns the number of sweeps before that.
int settle_on_host(std::vector<int>& grains, int rows, int cols) {
  for (int count = 0;; ++count) {
    std::vector<int> toppling;
    for (int cell = 0; cell < rows * cols; ++cell) {
      if (grains[cell] >= 4) toppling.push_back(cell);
    }
    if (toppling.empty()) return count;
    for (const int cell : toppling) {
      grains[cell] -= 4;
      if (cell >= cols) ++grains[cell - cols];
      if (cell < (rows - 1) * cols) ++grains[cell + cols];
      if (cell % cols > 0) ++grains[cell - 1];
      if (cell % cols < cols - 1) ++grains[cell + 1];
    }
  }
}

// Thin sand, with a heap in one cell. A cell loses at most 4 grains in a sweep, so the heap takes
// at least heap / 4 of them.
struct Sandpile : Problem {
  int rows;
  int cols;
  int heap;
  PendingLimit limit{PendingLimit::kDefault};
  InOut<int> grains{*this, "grains", Shape(rows, cols)};
  Output<int> spare{*this, "spare", Shape(rows, cols)};
  Output<int> sweeps{*this, "sweeps", 1};

  Sandpile(Extent extent, int heap_grains)
      : Problem(fmt::format("rows = {}, cols = {}, a heap of {} grains", extent.rows, extent.cols,
                            heap_grains)),
        rows(extent.rows),
        cols(extent.cols),
        heap(heap_grains) {}

  void prepare() override {
    std::mt19937_64 random(random_number());
    std::vector<int> sand(grains.shape().elements());
    for (int& cell : sand) cell = static_cast<int>(random() % 3);
    sand[random() % sand.size()] = heap;
    grains.assign(sand);
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kSettle.in(answer)(grains.data(), spare.data(), rows, cols, sweeps.data(), stream);
  }
  Fault verify() const override {
    std::vector<int> expected = grains.before();
    const int count = settle_on_host(expected, rows, cols);
    Fault fault = limit.changed();
    if (!fault) fault = sweeps.compare([&](std::size_t) { return count; });
    if (!fault) fault = grains.compare([&](std::size_t cell) { return expected[cell]; });
    return fault;
  }
};

}  // namespace

TEST_CASE("settles small piles of awkward shapes", "[correctness]") {
  for (const Extent extent : {Extent{20, 45}, {1, 1}, {1, 77}, {41, 1}, {33, 9}}) {
    REQUIRE_THAT(answer_to(Sandpile{extent, 30}), is_right());
  }
}

TEST_CASE("stops after any number of sweeps", "[correctness]") {
  // A lone cell takes heap / 4 sweeps: here 0, 1, 2, 3 and 500.
  for (const int heap : {3, 4, 9, 15, 2000}) {
    REQUIRE_THAT(answer_to(Sandpile{{1, 1}, heap}), is_right());
  }
  REQUIRE_THAT(answer_to(Sandpile{{20, 45}, 3}), is_right());
}

TEST_CASE("settles large piles", "[correctness][large]") {
  for (const Extent extent : {Extent{2048, 3}, {3, 2048}, {2048, 2048}}) {
    REQUIRE_THAT(answer_to(Sandpile{extent, 12}), is_right());
  }
  REQUIRE_THAT(answer_to(Sandpile{{40, 70}, 500}), is_right());
}

TEST_CASE("launches its sweeps from the GPU", "[build]") {
  constexpr int kHeap = 100;
  const auto children = children_on(Sandpile{{20, 45}, kHeap});
  REQUIRE_THAT(at_least(children, kHeap / 4,
                        "Each sweep after the first should be a grid that a kernel launches."),
               is_met());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Sandpile{{20, 45}, 30}), is_right());
}

TEST_CASE("leaves the host free", "[efficiency]") {
  const SimReport counts = counts_on(Sandpile{{20, 45}, 100});
  const std::size_t from_host = counts.launches.size() - children_in(counts).size();
  if (from_host > 4) {
    FAIL(fmt::format(
        "The host launches {} kernels, and the limit is 4.\nLet the GPU decide whether to go on.",
        from_host));
  }
  SUCCEED();
}

TEST_CASE("is timed against a loop on the host", "[speed]") {
  REQUIRE_THAT(speed_on(Sandpile{{256, 256}, 600}), meets_gate());
}
