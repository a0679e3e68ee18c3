#include <vector>

#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(apply_stencil)> kApplyStencil{"apply_stencil"};

constexpr int kLongestSide = 8192;

// Messages show the volume as a matrix: row z * ny + y, and column x.
struct Stencil : Problem {
  Volume volume;
  Shape cells{static_cast<std::size_t>(volume.nz) * volume.ny, static_cast<std::size_t>(volume.nx)};
  Input<float> in{*this, "in", cells, signed_reals()};
  Output<float> out{*this, "out", cells};

  explicit Stencil(Volume size)
      : Problem(fmt::format("nx = {}, ny = {}, nz = {}", size.nx, size.ny, size.nz)), volume(size) {
    in.must_be_read_whole();
  }

  Weights weights() const {
    const auto drawn = [&](int i) { return signed_reals().at<float>(random_number(), i); };
    return {drawn(0), drawn(1), drawn(2)};
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kApplyStencil.in(answer)(in.data(), out.data(), volume, weights(), stream);
  }

  double cell_or_zero(int x, int y, int z) const {
    const bool is_inside =
        x >= 0 && x < volume.nx && y >= 0 && y < volume.ny && z >= 0 && z < volume.nz;
    return is_inside ? in(z * volume.ny + y, x) : 0;
  }
  Fault verify() const override {
    const Weights given = weights();
    const Fault fault = out.compare([&](std::size_t row, std::size_t col) {
      const int x = static_cast<int>(col);
      const int y = static_cast<int>(row) % volume.ny;
      const int z = static_cast<int>(row) / volume.ny;
      FloatSum sum;
      sum.add(given.centre * cell_or_zero(x, y, z));
      for (const int step : {-2, -1, 1, 2}) {
        const float weight = step * step == 1 ? given.near : given.far;
        sum.add(weight * cell_or_zero(x + step, y, z));
        sum.add(weight * cell_or_zero(x, y + step, z));
        sum.add(weight * cell_or_zero(x, y, z + step));
      }
      return sum.within_rounding();
    });
    return fault ? *fault + "\nHere a cell's row is z * ny + y, and its column is x." : fault;
  }
  Work work() const override {
    return Work::bytes(2 * cells.elements() * sizeof(float), 15 * cells.elements());
  }
};

}  // namespace

TEST_CASE("handles volumes that are thinner than the stencil, or empty", "[correctness]") {
  const std::vector<Volume> volumes{{7, 6, 5},  {1, 1, 1}, {2, 2, 2}, {37, 1, 1}, {1, 37, 1},
                                    {1, 1, 37}, {4, 3, 3}, {0, 5, 5}, {5, 0, 5},  {5, 5, 0}};
  for (const Volume volume : volumes) REQUIRE_THAT(answer_to(Stencil{volume}), is_right());
}

// Some sides end one cell past a tile, so that a halo is partly inside the volume and partly not.
TEST_CASE("joins tiles along every axis", "[correctness]") {
  const std::vector<Volume> volumes{{33, 17, 33}, {64, 32, 8},  {260, 35, 6},
                                    {129, 9, 7},  {130, 18, 3}, {12, 5, 131}};
  for (const Volume volume : volumes) REQUIRE_THAT(answer_to(Stencil{volume}), is_right());
}

TEST_CASE("handles the longest sides and the largest volumes", "[correctness][large]") {
  const std::vector<Volume> volumes{{kLongestSide, 3, 5},
                                    {3, kLongestSide, 5},
                                    {3, 2, kLongestSide},
                                    {kLongestSide, kLongestSide, 16},
                                    {16, kLongestSide, kLongestSide},
                                    {1023, 1025, 1024}};
  for (const Volume volume : volumes) REQUIRE_THAT(answer_to(Stencil{volume}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Stencil{{33, 17, 9}}), is_right());
}

TEST_CASE("uses a loaded cell more than once", "[efficiency]") {
  constexpr Volume kVolume{256, 128, 16};
  constexpr std::size_t kCells = std::size_t{kVolume.nx} * kVolume.ny * kVolume.nz;
  const SimReport counts = counts_on(Stencil{kVolume});
  const auto floats_loaded = [](const Counts& c) { return c.global_loads.ideal_cost * 8; };
  REQUIRE_THAT(at_most(counts, floats_loaded, 11 * kCells, "loads of a float from global memory",
                       "That is 11 for each cell. A thread that walks along z already holds four "
                       "of the next cell's values, and a shared tile can supply eight more."),
               is_met());
  REQUIRE_THAT(sectors_within(counts, 4), is_met());
  REQUIRE_THAT(fills_the_gpu(counts, 1), is_met());
}

TEST_CASE("beats thirteen loads for each cell", "[speed]") {
  constexpr int kSide = 512;
  constexpr std::size_t kPlane = std::size_t{kSide} * kSide;
  const auto planes = static_cast<int>(streaming_items(2 * sizeof(float), kPlane) / kPlane);
  REQUIRE_THAT(speed_on(Stencil{{kSide, kSide, planes}}), meets_gate());
}
