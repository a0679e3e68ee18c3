#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "../support/as_vectors.hpp"
#include "api.hpp"
#include "harness/harness.hpp"
#include "harness/lifetime.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(create_field)> kCreateField{"create_field"};
const Entry<decltype(march_rays)> kMarchRays{"march_rays"};
const Entry<decltype(destroy_field)> kDestroyField{"destroy_field"};

// Neighbouring values are unrelated, so that a small shift of the position shows.
constexpr Values kDensities{0, (1 << 24) + 1, 0x1p-24F};

// A texture unit keeps 8 bits of each of three weights, which costs up to 3/256 between values of 0
// and 1. The rest is for its own rounding.
constexpr double kTolerance = 1.0 / 64;

// Positions are multiples of this, and so are exact however an answer steps along a ray.
constexpr int kPerCell = 1 << 12;
constexpr Values kSteps{-kPerCell, 2 * kPerCell + 1, 1.0F / kPerCell};

Values origins_around(int3 size) {
  const std::uint64_t longest = std::max({size.x, size.y, size.z});
  return {-kPerCell, (longest + 1) * kPerCell, 1.0F / kPerCell};
}

struct March : Problem {
  int3 size;
  std::size_t rays;
  int samples;
  Input<float> density{*this, "density", static_cast<std::size_t>(size.x) * size.y * size.z,
                       kDensities};
  Input<float> origin{*this, "origin", {rays, 3}, origins_around(size)};
  Input<float> step;
  Output<float> mean{*this, "mean", rays};
  AnswerObject<Field> field;

  March(int3 grid, std::size_t count, int length, Lifetime lifetime = Lifetime::one_call,
        Values steps = kSteps)
      : Problem(fmt::format("size = {} x {} x {}, count = {}, samples = {}", grid.x, grid.y, grid.z,
                            count, length)),
        size(grid),
        rays(count),
        samples(length),
        step(*this, "step", {rays, 3}, steps),
        field(lifetime) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    const Rays all{as_vectors(origin.data()), as_vectors(step.data()), static_cast<int>(rays),
                   samples};
    field.use(
        [&] { return kCreateField.in(answer)(size); },
        [&](Field* made) { kMarchRays.in(answer)(made, density.data(), all, mean.data(), stream); },
        kDestroyField.in(answer));
  }

  double value_at(int x, int y, int z) const {
    const std::size_t slice = std::clamp(z, 0, size.z - 1);
    return density[(slice * size.y + std::clamp(y, 0, size.y - 1)) * size.x +
                   std::clamp(x, 0, size.x - 1)];
  }

  double density_at(double x, double y, double z) const {
    const int i = static_cast<int>(std::floor(x));
    const int j = static_cast<int>(std::floor(y));
    const int k = static_cast<int>(std::floor(z));
    double sum = 0;
    for (const int c : {k, k + 1}) {
      for (const int b : {j, j + 1}) {
        for (const int a : {i, i + 1}) {
          sum += (1 - std::abs(x - a)) * (1 - std::abs(y - b)) * (1 - std::abs(z - c)) *
                 value_at(a, b, c);
        }
      }
    }
    return sum;
  }

  double mean_along(std::size_t r) const {
    const std::array<double, 3> from{origin(r, 0), origin(r, 1), origin(r, 2)};
    const std::array<double, 3> by{step(r, 0), step(r, 1), step(r, 2)};
    double sum = 0;
    for (int s = 0; s < samples; ++s) {
      sum += density_at(from[0] + s * by[0], from[1] + s * by[1], from[2] + s * by[2]);
    }
    return sum / samples;
  }

  // Of very many rays, a random sample is worked out, and any whose mean is impossible.
  Fault verify() const override {
    constexpr std::size_t kSamplesToVerify = 1 << 21;
    // Of a huge output, few means are compared to begin with.
    const std::size_t one_in = mean.is_huge() ? 1 : rays * samples / kSamplesToVerify + 1;
    const std::vector<float> found = one_in > 1 ? mean.values() : std::vector<float>();
    const std::uint64_t key = random_number();
    const Fault wrong = mean.compare([&](std::size_t r) {
      const bool is_trusted = random_bits(key, r) % one_in != 0 && found[r] >= 0 && found[r] <= 1;
      return Approximately{is_trusted ? found[r] : mean_along(r), kTolerance};
    });
    if (!wrong) return field.leak();
    return *wrong +
           "\nIs 0.5 added to each coordinate, does the texture filter linearly and clamp on all "
           "three axes, and is the density copied in every call?";
  }
};

constexpr Lifetime kKept = Lifetime::whole_problem;

}  // namespace

TEST_CASE("interpolates single samples, inside the grid and outside", "[correctness]") {
  for (const int3 size :
       std::vector<int3>{{8, 8, 8}, {13, 7, 10}, {1, 1, 1}, {2, 1, 5}, {1, 40, 3}, {33, 30, 1}}) {
    REQUIRE_THAT(answer_to(March{size, 1000, 1}), is_right());
  }
}

TEST_CASE("averages along awkward numbers of rays", "[correctness]") {
  constexpr int3 kSize{19, 24, 21};
  REQUIRE_THAT(answer_to(March{kSize, 257, 2}), is_right());
  REQUIRE_THAT(answer_to(March{kSize, 1025, 7}), is_right());
  REQUIRE_THAT(answer_to(March{kSize, 33, 256}), is_right());
  REQUIRE_THAT(answer_to(March{kSize, 1, 33}), is_right());
  REQUIRE_THAT(answer_to(March{kSize, 0, 5}), is_right());
}

TEST_CASE("marches along the axes, and on the spot", "[correctness]") {
  INFO("Here each coordinate of a step is -1, 0 or 1, so some rays do not move at all.");
  REQUIRE_THAT(answer_to(March{{13, 7, 10}, 500, 3, kKept, whole_numbers(-1, 1)}), is_right());
}

TEST_CASE("follows a density that changes from call to call", "[correctness]") {
  REQUIRE_THAT(answer_to(March{{13, 7, 10}, 300, 3, kKept}), is_right());
}

TEST_CASE("keeps two fields apart", "[correctness]") {
  INFO("Another field is made and used in between. Keep what belongs to one in its Field.");
  March first{{13, 7, 10}, 100, 2, kKept};
  March second{{4, 9, 5}, 100, 2, kKept};
  for (March* march : {&first, &second, &first}) REQUIRE_THAT(answer_to(lent(*march)), is_right());
}

TEST_CASE("marches through large grids", "[correctness][large]") {
  REQUIRE_THAT(answer_to(March{{100, 129, 64}, 70001, 3}), is_right());
  REQUIRE_THAT(answer_to(March{{256, 256, 256}, 1 << 24, 256}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(March{{16, 16, 16}, 1000, 4, kKept}), is_right());
}

// Packed into bytes, a grid may be sampled by hand fast enough for the gate.
TEST_CASE("leaves the sampling to the texture unit (required)", "[efficiency]") {
  constexpr std::size_t kRays = 1 << 10;
  constexpr int kSamples = 64;
  REQUIRE_THAT(at_most(
                   counts_on(March{{32, 32, 32}, kRays, kSamples}),
                   [](const Counts& c) { return c.global_loads.cost; }, kRays * kSamples / 2,
                   "requests for a sector",
                   "Each sample is eight scattered loads. A texture fetch does their work, and is "
                   "not counted here."),
               is_met());
}

TEST_CASE("beats interpolating by hand", "[speed]") {
  REQUIRE_THAT(speed_on(March{{128, 128, 128}, 1 << 19, 64, kKept}), meets_gate());
}
