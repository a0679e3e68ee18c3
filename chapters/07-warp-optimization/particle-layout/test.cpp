#include <array>
#include <cmath>
#include <vector>

#include "../support/as_vectors.hpp"
#include "../support/spot_check.hpp"
#include "../support/vector_check.hpp"
#include "api.hpp"
#include "harness/computed.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(bond_forces)> kBondForces{"bond_forces"};

constexpr Values kRadii{1 << 22, 3 << 22, 0x1p-24F};  // from 1/4 to 1

// A term passes through about 20 roundings, an approximate root included, and 11 additions.
constexpr double kRelativeError = 32 * 0x1p-24;

struct Forces : Problem {
  std::size_t n;
  Input<float> position;
  Input<float> velocity{*this, "velocity", {n, 3}, signed_reals()};
  Input<float> radius{*this, "radius", n, kRadii};
  Output<float> force{*this, "force", {n, 3}};
  Output<float> scratch{*this, "scratch", n * kScratchBytesPerParticle / sizeof(float)};

  explicit Forces(std::size_t count, Values coordinates = signed_reals())
      : Problem(fmt::format("count = {}", count)),
        n(count),
        position(*this, "position", {n, 3}, coordinates) {}

  virtual const int* partners() const = 0;
  virtual int partner_in(std::size_t slot, std::size_t i) const = 0;

  void call(const Implementation& answer, cudaStream_t stream) override {
    const Particles particles{as_vectors(position.data()), as_vectors(velocity.data()),
                              radius.data(), static_cast<int>(n)};
    kBondForces.in(answer)(particles, partners(), as_vectors(force.data()), scratch.data(), stream);
  }

  struct Force {
    std::array<double, 3> value{};
    double size_of_terms = 0;
  };

  Force force_on(std::size_t i) const {
    Force sum;
    for (std::size_t k = 0; k < kBonds; ++k) {
      const auto j = static_cast<std::size_t>(partner_in(k, i));
      if (j == i) continue;
      std::array<double, 3> d{};
      double length_squared = 0;
      double along = 0;
      double speed_bound = 0;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        d.at(axis) = double{position(j, axis)} - position(i, axis);
        const double u = double{velocity(j, axis)} - velocity(i, axis);
        length_squared += d.at(axis) * d.at(axis);
        along += u * d.at(axis);
        speed_bound += std::abs(u);
      }
      const double length = std::sqrt(length_squared);
      const double rest = double{radius[i]} + radius[j];
      const double pull = kStiffness * (length - rest) + kDamping * along / length;
      for (std::size_t axis = 0; axis < 3; ++axis) sum.value.at(axis) += pull * d.at(axis) / length;
      sum.size_of_terms += kStiffness * (length + rest) + kDamping * speed_bound;
    }
    return sum;
  }

  Fault verify() const override {
    std::vector<Force> forces(n);
    parallel_ranges(n, 1 << 12, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) forces[i] = force_on(i);
    });
    return force.compare([&](std::size_t i, std::size_t axis) {
      return Approximately{forces[i].value.at(axis), kRelativeError * forces[i].size_of_terms};
    });
  }
};

struct Bonds : Forces {
  Input<int> partner{
      *this, "partner", {kBonds, n}, whole_numbers(0, static_cast<std::int64_t>(n) - 1)};

  using Forces::Forces;

  const int* partners() const override { return partner.data(); }
  int partner_in(std::size_t slot, std::size_t i) const override { return partner(slot, i); }
};

// All slots but the first are empty, so that the simulator can finish many more particles.
struct SingleBonds : Forces {
  Computed<int> partner{*this, "partner", {kBonds, n}, [this](std::uint64_t key, std::size_t at) {
                          return static_cast<int>((at < n ? random_bits(key, at) : at) % n);
                        }};

  using Forces::Forces;

  const int* partners() const override { return partner.data(); }
  int partner_in(std::size_t slot, std::size_t i) const override { return partner[slot * n + i]; }
};

// Only some of the forces are worked out.
struct ManyBonds : Bonds {
  explicit ManyBonds(int count) : Bonds(count) {}

  Fault verify() const override {
    return spot_check(force, 1024, random_number(), [&](std::size_t i, const float* found) {
      const Force wanted = force_on(i);
      return check_vector({"force", i}, *as_vectors(found),
                          {wanted.value[0], wanted.value[1], wanted.value[2]},
                          kRelativeError * wanted.size_of_terms);
    });
  }
};

}  // namespace

TEST_CASE("gives the forces on awkward numbers of particles", "[correctness]") {
  for (const std::size_t n : {1000, 1, 2, 3, 31, 32, 33, 255, 256, 257, 1025, 2051, 0}) {
    REQUIRE_THAT(answer_to(Bonds{n}), is_right());
  }
}

TEST_CASE("gives the forces between particles that nearly coincide", "[correctness]") {
  INFO("Only j == i marks an empty slot. Any other bond pulls, however short it is.");
  constexpr Values kWithinAMillionth{-(1 << 24), (1 << 25) + 1, 0x1p-44F};
  REQUIRE_THAT(answer_to(Bonds{100, kWithinAMillionth}), is_right());
}

TEST_CASE("reaches more particles than a grid of fixed size has threads", "[correctness][large]") {
  INFO("Every kernel must reach every particle. A grid of limited size needs a loop for that.");
  REQUIRE_THAT(answer_to(SingleBonds{270001}), is_right());
}

TEST_CASE("gives the forces on many particles", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Bonds{70001}), is_right());
  for (const int count : {kBeyondFloat, 1 << 26})
    REQUIRE_THAT(answer_to(ManyBonds{count}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Bonds{1000}), is_right());
}

TEST_CASE("fetches a partner with few loads", "[efficiency]") {
  constexpr std::size_t kCount = 1 << 13;
  REQUIRE_THAT(
      at_most(
          counts_on(Bonds{kCount}), [](const Counts& c) { return c.global_loads.cost; },
          3 * kBonds * kCount, "requests for a sector",
          "Each load of a partner costs a sector, however few bytes it takes. Only a type "
          "that is aligned to 16 bytes, such as float4, is loaded 16 bytes at a time, "
          "and only if you copy it whole into a local variable before you use its members."),
      is_met());
}

TEST_CASE("beats gathering from three arrays", "[speed]") {
  REQUIRE_THAT(speed_on(Bonds{1 << 19}), meets_gate());
}
