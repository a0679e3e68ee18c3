#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "../support/as_vectors.hpp"
#include "../support/spot_check.hpp"
#include "../support/vector_check.hpp"
#include "api.hpp"
#include "harness/computed.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(measure_worlds)> kMeasureWorlds{"measure_worlds"};

struct Population {
  std::size_t particles;
  std::size_t worlds;
};

// With whole numbers every term is a multiple of 1/2, and no sum here reaches 2^23. So each order
// of adding is exact, and one lost particle shows.
struct Numbers {
  Values velocity;
  Values mass;
  bool are_whole;
};
constexpr Numbers kWhole{whole_numbers(-5, 5), whole_numbers(1, 4), true};
constexpr Numbers kTinyWhole{whole_numbers(-1, 1), whole_numbers(1, 2), true};
constexpr Numbers kFractions{signed_reals(), {1 << 23, 1 << 23, 0x1p-23F}, false};

struct Worlds : Problem {
  std::size_t particles;
  std::size_t worlds;
  Numbers numbers;
  Input<float> velocity{*this, "velocity", {particles, 3}, numbers.velocity};
  Input<float> mass{*this, "mass", particles, numbers.mass};
  Output<float> totals{*this, "totals", {worlds, 4}};

  Worlds(Population size, Numbers kind)
      : Problem(fmt::format("particles = {}, worlds = {}", size.particles, size.worlds)),
        particles(size.particles),
        worlds(size.worlds),
        numbers(kind) {
    velocity.must_be_read_whole();
    mass.must_be_read_whole();
  }

  virtual const int* world_of_each() const = 0;
  // World w has the particles from start_of(w) to start_of(w + 1) - 1.
  virtual std::size_t start_of(std::size_t w) const = 0;

  void call(const Implementation& answer, cudaStream_t stream) override {
    kMeasureWorlds.in(answer)(as_vectors(velocity.data()), mass.data(), world_of_each(),
                              static_cast<int>(particles), reinterpret_cast<Totals*>(totals.data()),
                              static_cast<int>(worlds), stream);
  }

  std::array<FloatSum, 4> sums_of(std::size_t w) const {
    std::array<FloatSum, 4> sums;
    const std::size_t end = start_of(w + 1);
    for (std::size_t i = start_of(w); i < end; ++i) {
      const double m = mass[i];
      for (std::size_t axis = 0; axis < 3; ++axis) {
        const double v = velocity(i, axis);
        sums.at(axis).add(m * v);
        sums[3].add(m * v * v / 2);
      }
    }
    return sums;
  }

  Fault check_world(std::size_t w, const float* found) const {
    constexpr std::array kFields{".momentum.x", ".momentum.y", ".momentum.z", ".energy"};
    const std::array<FloatSum, 4> sums = sums_of(w);
    for (std::size_t field = 0; field < kFields.size(); ++field) {
      const FloatSum& sum = sums.at(field);
      const Fault fault =
          check_number({"totals", w, kFields.at(field)}, found[field],
                       numbers.are_whole ? Approximately{sum.value(), 0} : sum.within_rounding());
      if (fault) return *fault + "\n" + advice(w);
    }
    return std::nullopt;
  }

  std::string advice(std::size_t w) const {
    if (start_of(w) == start_of(w + 1)) return "That world has no particles, so it gets zeros.";
    return fmt::format(
        "That world has particles {} to {}. Does a lane add only from one that exists and has its "
        "world, and does just the lane with a segment's whole sum make the atomic additions?",
        start_of(w), start_of(w + 1) - 1);
  }

  Work work() const override {
    return Work::bytes(particles * (sizeof(float3) + sizeof(float) + sizeof(int)));
  }
};

// Cuts at random places give worlds of all sizes, and some empty ones.
struct Measure : Worlds {
  Given<int> world{*this, "world", particles};
  std::vector<std::size_t> starts;

  explicit Measure(Population size, Numbers kind = kWhole)
      : Worlds(size, kind), starts(worlds + 1, particles) {
    std::mt19937_64 random(random_number());
    starts[0] = 0;
    for (std::size_t w = 1; w < worlds; ++w) starts[w] = random() % (particles + 1);
    std::ranges::sort(starts);
    assign_worlds();
  }

  void assign_worlds() {
    std::vector<int> owners;
    owners.reserve(particles);
    for (std::size_t w = 0; w < worlds; ++w) owners.resize(starts[w + 1], static_cast<int>(w));
    world.assign(owners);
  }

  const int* world_of_each() const override { return world.data(); }
  std::size_t start_of(std::size_t w) const override { return starts[w]; }

  Fault verify() const override {
    const std::vector<float> found = totals.values();
    std::vector<Fault> faults(worlds);
    parallel_ranges(worlds, 256, [&](std::size_t begin, std::size_t end) {
      for (std::size_t w = begin; w < end; ++w) {
        faults[w] = check_world(w, &found[4 * w]);
        if (faults[w]) return;
      }
    });
    const auto first = std::ranges::find_if(faults, &Fault::has_value);
    return first == faults.end() ? std::nullopt : *first;
  }
};

// Neighbouring particles are of worlds whose numbers differ only above their low 16 bits.
struct FarApart : Measure {
  FarApart() : Measure({30, (2 << 16) + 1}) {
    for (std::size_t w = 1; w < worlds; ++w) starts[w] = w <= 1 << 16 ? 10 : 20;
    assign_worlds();
  }
};

// At the contract's limits the particles are shared out evenly, and some worlds are worked out.
// The last world has just the last particle. So an answer that first makes a table of where the
// worlds start finds both ends of that one, even in a sample of its blocks.
struct MeasureEvenly : Worlds {
  Computed<int> world{*this, "world", particles, [this](std::uint64_t, std::size_t i) {
                        return static_cast<int>(
                            std::min(((i + 1) * (worlds - 1) - 1) / (particles - 1), worlds - 1));
                      }};

  explicit MeasureEvenly(Population size) : Worlds(size, kWhole) {}

  const int* world_of_each() const override { return world.data(); }
  std::size_t start_of(std::size_t w) const override {
    return w == worlds ? particles : w * (particles - 1) / (worlds - 1);
  }
  // Clearing the most totals counts as 8 million.
  std::uint64_t simulated_steps() const override { return 12'000'000; }

  Fault verify() const override {
    return spot_check(totals, worlds / 4096, random_number(),
                      [&](std::size_t w, const float* found) { return check_world(w, found); });
  }
};

}  // namespace

TEST_CASE("sums a single world", "[correctness]") {
  for (const std::size_t particles : {32, 1, 2, 31, 33, 257, 1000, 4099, 0}) {
    REQUIRE_THAT(answer_to(Measure{{particles, 1}}), is_right());
  }
}

TEST_CASE("keeps apart worlds that share a warp", "[correctness]") {
  for (const Population size : std::vector<Population>{{64, 3},
                                                       {1000, 10},
                                                       {1023, 100},
                                                       {1025, 700},
                                                       {255, 2000},
                                                       {9001, 40},
                                                       {3, 5},
                                                       {0, 5}}) {
    REQUIRE_THAT(answer_to(Measure{size}), is_right());
  }
}

TEST_CASE("keeps the precision of a float", "[correctness]") {
  for (const Population size : std::vector<Population>{{7, 1}, {300, 1}, {1000, 50}}) {
    REQUIRE_THAT(answer_to(Measure{size, kFractions}), is_right());
  }
}

TEST_CASE("sums many particles", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Measure{{300007, 1}, kTinyWhole}), is_right());
  REQUIRE_THAT(answer_to(Measure{{100003, 70001}}), is_right());
  REQUIRE_THAT(answer_to(FarApart{}), is_right());
}

TEST_CASE("sums more particles than a grid of fixed size has threads", "[correctness][large]") {
  INFO(
      "If a thread takes several particles in a loop, each may be of another world than the last.");
  REQUIRE_THAT(answer_to(Measure{{1100009, 1000}}), is_right());
}

TEST_CASE("sums the most worlds, and the most particles", "[correctness][large]") {
  REQUIRE_THAT(answer_to(MeasureEvenly{{50021, 1 << 24}}), is_right());
  REQUIRE_THAT(answer_to(MeasureEvenly{{kBeyondFloat, 1 << 15}}), is_right());
  REQUIRE_THAT(answer_to(MeasureEvenly{{1 << 30, 1 << 15}}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Measure{{5000, 10}}), is_right());
}

TEST_CASE("adds up inside a warp first", "[efficiency]") {
  constexpr std::size_t kParticles = 1 << 15;
  const SimReport counts = counts_on(Measure{{kParticles, 32}});
  REQUIRE_THAT(at_most(
                   counts, [](const Counts& c) { return c.global_atomics + c.shared_atomics; },
                   kParticles / 4, "atomic operations",
                   "Lanes that want one address take turns. Add up their values with shuffles."),
               is_met());
  REQUIRE_THAT(fills_the_gpu(counts, 1), is_met());
}

TEST_CASE("beats four atomic additions for each particle", "[speed]") {
  const std::size_t particles = streaming_items(sizeof(float3) + sizeof(float) + sizeof(int));
  REQUIRE_THAT(speed_on(Measure{{particles, particles / 1024}}), meets_gate());
}
