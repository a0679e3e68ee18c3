#include <algorithm>
#include <bit>
#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(hash_rows)> kHashRows{"hash_rows"};

struct Hashes : Problem {
  std::size_t rows;
  std::size_t cols;
  Input<unsigned> words{*this, "words", {rows, cols}, any_bits()};
  Output<unsigned> hashes{*this, "hashes", rows};

  explicit Hashes(Extent extent)
      : Problem(fmt::format("rows = {}, cols = {}", extent.rows, extent.cols)),
        rows(extent.rows),
        cols(extent.cols) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kHashRows.in(answer)(words.data(), hashes.data(), int(rows), int(cols), stream);
  }
  unsigned hash_of(std::size_t row) const {
    unsigned hash = 1;
    for (std::size_t col = 0; col < cols; ++col) {
      hash = std::rotl((hash ^ words(row, col)) * 0x9E3779B1, 13);
    }
    return hash;
  }
  Fault verify() const override {
    if (is_simulated() || rows > cols * 16) {
      return hashes.compare([&](std::size_t row) { return hash_of(row); });
    }
    // compare() would leave so few rows to one thread of the host, however long they are.
    std::vector<unsigned> expected(rows);
    parallel_for(rows, [&](std::size_t row) { expected[row] = hash_of(row); });
    return hashes.compare([&](std::size_t row) { return expected[row]; });
  }
  Work work() const override { return Work::bytes(rows * (cols + 1) * sizeof(unsigned)); }
};

}  // namespace

TEST_CASE("hashes rows of many tiles, of a few, and of less than one", "[correctness]") {
  const std::vector<Extent> extents{{40, 1024}, {70, 100}, {1, 4},   {33, 64}, {31, 128}, {5, 196},
                                    {32, 260},  {3, 4100}, {129, 8}, {5, 0},   {0, 8}};
  for (const Extent extent : extents) REQUIRE_THAT(answer_to(Hashes{extent}), is_right());
}

TEST_CASE("hashes large matrices", "[correctness][large]") {
  const std::vector<Extent> extents{
      {300, 1532}, {3, 1 << 18}, {32769, 32764}, {kBeyondFloat, 4}, {(1 << 28) - 1, 4}};
  for (const Extent extent : extents) REQUIRE_THAT(answer_to(Hashes{extent}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Hashes{{70, 100}}), is_right());
}

TEST_CASE("copies neighbouring words together", "[efficiency]") {
  const SimReport counts = counts_on(Hashes{{64, 1024}});
  REQUIRE_THAT(sectors_within(counts, 1.5), is_met());
}

TEST_CASE("hashes one tile while later ones are on their way (required)", "[efficiency]") {
  const Counts total = counts_on(Hashes{{64, 4096}}).total();
  Outcome overlap;
  if (2 * total.overlapped_shared_loads <= total.shared_loads.requests) {
    overlap.fault = fmt::format(
        "Only {} of {} loads from shared memory take place while a copy is under way. More than "
        "half must.\nStart the copies of later tiles first, and then wait for the oldest alone.",
        total.overlapped_shared_loads, total.shared_loads.requests);
  }
  REQUIRE_THAT(overlap, is_met());
}

TEST_CASE("beats loading and hashing by turns", "[speed]") {
  // Few and long rows: there are no spare warps to hide the wait for memory with.
  const int rows = 64 * gpu().multiprocessors;
  const auto cols = static_cast<int>(streaming_items(sizeof(unsigned) * rows, 256));
  REQUIRE_THAT(speed_on(Hashes{{rows, cols}}), meets_gate());
}
