#include <algorithm>
#include <mutex>
#include <vector>

#include "../support/sample.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(diffuse)> kDiffuse{"diffuse"};

constexpr std::size_t kSide = 256;
constexpr std::size_t kCells = kSide * kSide;
constexpr unsigned kHottest = (1 << 28) - 1;

using Plate = std::vector<unsigned>;

Plate after_a_step(const Plate& plate) {
  const auto at = [&](std::size_t y, std::size_t x) {
    return plate[y % kSide * kSide + x % kSide];
  };
  Plate next(kCells);
  for (std::size_t y = 0; y < kSide; ++y) {
    for (std::size_t x = 0; x < kSide; ++x) {
      const unsigned around =
          at(y + kSide - 1, x) + at(y + 1, x) + at(y, x + kSide - 1) + at(y, x + 1);
      next[y * kSide + x] = (4 * at(y, x) + around) / 8;
    }
  }
  return next;
}

// The plates lie one below the other, so plate p has the rows from 256 * p on.
struct Diffusion : Problem {
  std::size_t plates;
  std::size_t steps;
  Input<unsigned> in{*this, "in", {plates * kSide, kSide}, whole_numbers(0, kHottest)};
  Output<unsigned> out{*this, "out", {plates * kSide, kSide}};
  Output<unsigned> scratch{*this, "scratch", {plates * kSide, kSide}};

  Diffusion(std::size_t plate_count, std::size_t step_count)
      : Problem(fmt::format("plates = {}, steps = {}", plate_count, step_count)),
        plates(plate_count),
        steps(step_count) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kDiffuse.in(answer)(in.data(), out.data(), scratch.data(), int(plates), int(steps), stream);
  }
  Plate after_all_steps(std::size_t p) const {
    Plate plate(kCells);
    for (std::size_t i = 0; i < kCells; ++i) plate[i] = in[p * kCells + i];
    for (std::size_t step = 0; step < steps; ++step) plate = after_a_step(plate);
    return plate;
  }
  Fault verify() const override {
    const Sample sample(plates, 24, random_number());
    std::vector<Plate> expected(plates);
    std::vector<std::once_flag> is_settled(plates);
    const auto expect = [&](std::size_t p) -> const Plate& {
      std::call_once(is_settled[p], [&] {
        if (sample.has(p)) expected[p] = after_all_steps(p);
      });
      return expected[p];
    };
    // The simulator may have run only a few of the plates, so there each waits until it is needed.
    const bool is_lazy = is_simulated();
    if (!is_lazy) parallel_for(plates, expect);
    return out.compare([&](std::size_t i) -> Approximately {
      const Plate& plate = is_lazy ? expect(i / kCells) : expected[i / kCells];
      if (plate.empty()) return {kHottest / 2.0, kHottest / 2.0};
      return {double(plate[i % kCells]), 0};
    });
  }
  // A plate can be judged only once it has taken all of its steps.
  std::uint64_t simulated_steps() const override { return 8'000'000 + 25'000 * steps; }
};

}  // namespace

TEST_CASE("spreads heat for odd and even numbers of steps", "[correctness]") {
  REQUIRE_THAT(answer_to(Diffusion{1, 1}), is_right());
  REQUIRE_THAT(answer_to(Diffusion{2, 2}), is_right());
  REQUIRE_THAT(answer_to(Diffusion{1, 3}), is_right());
  REQUIRE_THAT(answer_to(Diffusion{0, 2}), is_right());
}

TEST_CASE("takes many steps, and more plates than the GPU holds at once", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Diffusion{1, 1000}), is_right());
  REQUIRE_THAT(answer_to(Diffusion{is_simulated() ? 5U : 211U, 5}), is_right());
  REQUIRE_THAT(answer_to(Diffusion{4096, 2}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Diffusion{1, 1}), is_right());
}

TEST_CASE("keeps a plate on the chip between steps", "[efficiency]") {
  const SimReport counts = counts_on(Diffusion{1, 6});
  constexpr std::size_t kSectorsInAndOut = 2 * kCells / 8;
  REQUIRE_THAT(
      at_most(
          counts, [](const Counts& c) { return c.global_loads.cost + c.global_stores.cost; },
          2 * kSectorsInAndOut, "accesses to a sector of global memory",
          "Load a plate once, take all steps in shared memory, and store it once."),
      is_met());
}

TEST_CASE("launches clusters (required)", "[efficiency]") {
  const SimReport counts = counts_on(Diffusion{1, 3});
  if (std::ranges::none_of(counts.launches, [](const SimReport::Launch& launch) {
        return launch.cluster_blocks > 1;
      })) {
    FAIL("No launch has clusters of more than one block. Give the kernel __cluster_dims__.");
  }
  SUCCEED();
}

TEST_CASE("beats a launch for each step", "[speed]") {
  const std::size_t plates = streaming_items(2 * kCells * sizeof(unsigned), 8) / 2;
  REQUIRE_THAT(speed_on(Diffusion{plates, 64}), meets_gate());
}
