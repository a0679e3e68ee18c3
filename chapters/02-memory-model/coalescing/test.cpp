#include <utility>
#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(squared_distances)> kSquaredDistances{"squared_distances"};

// Sums of small whole numbers are exact in any order. Real ones show lost precision.
enum class Numbers { whole, real };

struct Distances : Problem {
  std::size_t n;
  std::size_t dims;
  bool is_exact;
  Values coordinates = is_exact ? whole_numbers(-30, 30) : signed_reals();
  Input<float> points{*this, "points", {n, dims}, coordinates};
  Input<float> query{*this, "query", dims, coordinates};
  Output<float> out{*this, "out", n};

  Distances(std::size_t point_count, std::size_t dimensions, Numbers numbers)
      : Problem(fmt::format("n = {}, dims = {}", point_count, dimensions)),
        n(point_count),
        dims(dimensions),
        is_exact(numbers == Numbers::whole) {
    points.must_be_read_whole();
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    kSquaredDistances.in(answer)(points.data(), query.data(), out.data(), n, static_cast<int>(dims),
                                 stream);
  }
  Fault verify() const override {
    const std::vector<float> target = query.values();
    return out.compare([&](std::size_t point) {
      FloatSum sum;
      for (std::size_t d = 0; d < dims; ++d) {
        const double difference = double{points(point, d)} - target[d];
        sum.add(difference * difference);
      }
      return is_exact ? Approximately{sum.value(), 0} : sum.within_rounding();
    });
  }
  Work work() const override {
    return Work::bytes((n * dims + dims + n) * sizeof(float), 3 * n * dims);
  }
};

using Sizes = std::vector<std::pair<std::size_t, std::size_t>>;  // n and dims

}  // namespace

TEST_CASE("measures a few points of awkward sizes", "[correctness]") {
  const Sizes sizes{{100, 70}, {1, 1},   {1, 77},   {77, 1},   {7, 31}, {8, 32},
                    {9, 33},   {257, 3}, {33, 128}, {1025, 6}, {0, 5}};
  for (const auto& [n, dims] : sizes) {
    REQUIRE_THAT(answer_to(Distances{n, dims, Numbers::real}), is_right());
  }
}

TEST_CASE("measures points with many coordinates", "[correctness]") {
  for (const auto& [n, dims] : Sizes{{19, 512}, {9, 130}, {9, 260}, {13, 1027}, {5, 4096}}) {
    REQUIRE_THAT(answer_to(Distances{n, dims, Numbers::whole}), is_right());
  }
}

TEST_CASE("measures many points", "[correctness][large]") {
  constexpr std::size_t kMostFloats = (std::size_t{1} << 31) - 1;
  for (const auto& [n, dims] :
       Sizes{{20011, 37}, {kBeyondFloat, 1}, {kMostFloats, 1}, {kMostFloats / 4096, 4096}}) {
    REQUIRE_THAT(answer_to(Distances{n, dims, Numbers::whole}), is_right());
  }
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Distances{100, 70, Numbers::real}), is_right());
}

TEST_CASE("uses whole sectors", "[efficiency]") {
  REQUIRE_THAT(sectors_within(counts_on(Distances{512, 512, Numbers::whole}), 2), is_met());
}

TEST_CASE("beats a thread per point", "[speed]") {
  constexpr std::size_t kDims = 512;
  const std::size_t n = streaming_items(kDims * sizeof(float), 1024);
  REQUIRE_THAT(speed_on(Distances{n, kDims, Numbers::whole}), meets_gate());
}
