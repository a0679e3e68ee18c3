#include <cstdint>
#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(row_sums)> kRowSums{"row_sums"};

struct RowSums : Problem {
  std::size_t rows;
  std::size_t cols;
  Input<int> in{*this, "in", {rows, cols}, whole_numbers(-1000, 1000)};
  Output<int> out{*this, "out", {rows, cols}};

  explicit RowSums(Extent extent)
      : Problem(fmt::format("rows = {}, cols = {}", extent.rows, extent.cols)),
        rows(extent.rows),
        cols(extent.cols) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kRowSums.in(answer)(in.data(), out.data(), int(rows), int(cols), stream);
  }
  Fault verify() const override {
    // Elements are asked for from left to right, so a thread carries on from its last sum.
    struct Progress {
      std::uint64_t call = 0;
      std::size_t row = 0;
      std::size_t terms = 0;
      int sum = 0;
    };
    const std::uint64_t call = random_number();
    Fault fault = out.compare([&](std::size_t row, std::size_t col) {
      thread_local Progress last;
      if (last.call != call || last.row != row || last.terms > col) last = {call, row};
      while (last.terms <= col) last.sum += in(row, last.terms++);
      return last.sum;
    });
    if (fault)
      *fault += "\nIf the indices are right, then lanes that have drifted apart are racing.";
    return fault;
  }
};

}  // namespace

TEST_CASE("sums rows of awkward lengths", "[correctness]") {
  for (const Extent extent : edge_extents()) REQUIRE_THAT(answer_to(RowSums{extent}), is_right());
}

TEST_CASE("sums large matrices", "[correctness][large]") {
  const std::vector<Extent> extents{
      {1, 1 << 20}, {100003, 2}, {32767, 32769}, {kBeyondFloat, 1}, {(1 << 30) - 1, 1}};
  for (const Extent extent : extents) REQUIRE_THAT(answer_to(RowSums{extent}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(RowSums{{70, 100}}), is_right());
}

TEST_CASE("still lets lanes share a row", "[efficiency]") {
  const SimReport counts = counts_on(RowSums{{64, 512}});
  REQUIRE_THAT(lanes_at_least(counts, 0.5), is_met());
  REQUIRE_THAT(sectors_within(counts, 4), is_met());
}
