#include <algorithm>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(transpose)> kTranspose{"transpose"};

constexpr int kLongestSide = 32768;

struct Transpose : Problem {
  std::size_t rows;
  std::size_t cols;
  Input<float> in{*this, "in", {rows, cols}, signed_reals()};
  Output<float> out{*this, "out", {cols, rows}};

  explicit Transpose(Extent extent)
      : Problem(fmt::format("rows = {}, cols = {}", extent.rows, extent.cols)),
        rows(extent.rows),
        cols(extent.cols) {
    in.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kTranspose.in(answer)(in.data(), out.data(), static_cast<int>(rows), static_cast<int>(cols),
                          stream);
  }
  Fault verify() const override {
    return out.compare([&](std::size_t i, std::size_t j) { return in(j, i); });
  }
  Work work() const override { return Work::bytes(2 * rows * cols * sizeof(float)); }
};

}  // namespace

TEST_CASE("transposes small matrices of awkward shapes", "[correctness]") {
  for (const Extent extent : edge_extents()) REQUIRE_THAT(answer_to(Transpose{extent}), is_right());
  // More tiles than the simulated GPU holds blocks, for an answer whose blocks take several.
  REQUIRE_THAT(answer_to(Transpose{{300, 421}}), is_right());
}

TEST_CASE("transposes large matrices", "[correctness][large]") {
  for (const Extent extent :
       {Extent{1100, 1571}, {kLongestSide, 3}, {3, kLongestSide}, {kLongestSide, kLongestSide}}) {
    REQUIRE_THAT(answer_to(Transpose{extent}), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Transpose{{70, 100}}), is_right());
}

TEST_CASE("reads and writes whole sectors", "[efficiency]") {
  REQUIRE_THAT(sectors_within(counts_on(Transpose{{256, 384}}), 2), is_met());
}

// Merely moving the stride from the writes to the reads can be fast enough.
TEST_CASE("coalesces both its reads and its writes (required)", "[efficiency]") {
  REQUIRE_THAT(sectors_within(counts_on(Transpose{{256, 256}}), 4), is_met());
}

TEST_CASE("beats writing down columns", "[speed]") {
  constexpr int kRows = 4096;
  const auto cols = static_cast<int>(streaming_items(2 * sizeof(float) * kRows, 128));
  REQUIRE_THAT(speed_on(Transpose{{kRows, std::min(cols, kLongestSide)}}), meets_gate());
}
