#include <bit>
#include <cmath>
#include <vector>

#include "../support/bf16.hpp"
#include "../support/tensor_work.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(swiglu)> kSwiglu{"swiglu"};

struct Dimensions {
  std::size_t m, n, k;
};

// The inputs are up to 127 times a power of two. A float adds their products without error, in any
// order, while the sums stay below 2^24 such units. That is certain up to k = 1,040, and at
// k = 16,384 it is 24 standard deviations away. So only the activation needs a tolerance.
constexpr Values multiples_of(float step) { return {-127, 255, step}; }
constexpr double kSigmoidError = 0x1p-11;

// Weights that bring the products to between about -4 and 4, where silu bends.
Values weights_for(std::size_t k) {
  return multiples_of(std::ldexp(1.0F, -4 - int(std::bit_width(k)) / 2));
}

double sigmoid(double value) { return 1 / (1 + std::exp(-value)); }

struct Layer : Problem {
  Dimensions size;
  Bf16Input x;
  Bf16Input gate;
  Bf16Input up;
  Bf16Output out{*this, "out", {size.m, size.n}};

  Layer(Dimensions sides, Values inputs, Values weights)
      : Problem(fmt::format("m = {}, n = {}, k = {}", sides.m, sides.n, sides.k)),
        size(sides),
        x(*this, "x", {size.m, size.k}, inputs),
        gate(*this, "gate", {size.n, size.k}, weights),
        up(*this, "up", {size.n, size.k}, weights) {}
  explicit Layer(Dimensions sides) : Layer(sides, multiples_of(0x1p-7F), weights_for(sides.k)) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kSwiglu.in(answer)(x.elements(), gate.elements(), up.elements(), out.elements(), int(size.m),
                       int(size.n), int(size.k), stream);
  }
  virtual Approximately activated(double g, double u) const {
    return {g * sigmoid(g) * u, std::abs(g * u) * kSigmoidError};
  }
  Fault verify() const override {
    const SpotCheck checked(size.m * size.n * size.k, random_number());
    return out.compare_rounded([&](std::size_t row, std::size_t col) {
      if (!checked.has(row * size.n + col)) return kAnyFiniteNumber;
      double g = 0;
      double u = 0;
      for (std::size_t i = 0; i < size.k; ++i) {
        const double input = x(row, i);
        g += input * gate(col, i);
        u += input * up(col, i);
      }
      return activated(g, u);
    });
  }
  std::uint64_t simulated_steps() const override { return size.k > 1024 ? 2'000'000 : 500'000; }
};

// cuBLAS is at its fastest when it writes its products as BF16, so the timed problem allows that.
// Rounding g moves silu(g) by at most 1.1 times as much, and rounding u costs its usual share.
struct TimedLayer : Layer {
  using Layer::Layer;

  Approximately activated(double g, double u) const override {
    Approximately exact = Layer::activated(g, u);
    exact.tolerance += 2.2 * kBf16Rounding * std::abs(g * u);
    return exact;
  }
};

}  // namespace

TEST_CASE("computes layers of awkward shapes", "[correctness]") {
  const std::vector<Dimensions> sizes{{16, 16, 16}, {1, 8, 8}, {0, 8, 8}, {137, 136, 72}};
  for (const Dimensions size : sizes) REQUIRE_THAT(answer_to(Layer{size}), is_right());
}

TEST_CASE("takes more steps along k than a ring has stages", "[correctness]") {
  REQUIRE_THAT(answer_to(Layer{{23, 40, 424}}), is_right());
}

TEST_CASE("keeps the range of BF16, and survives gates of hundreds and of millions",
          "[correctness]") {
  for (const float step : {0x1p-27F, 0x1p-14F}) {
    REQUIRE_THAT(answer_to(Layer{{9, 24, 40}, multiples_of(0x1p+20F), multiples_of(step)}),
                 is_right());
  }
}

TEST_CASE("computes large layers", "[correctness][large]") {
  const Dimensions many_tiles =
      is_simulated() ? Dimensions{2200, 136, 8} : Dimensions{2577, 2328, 328};
  const std::vector<Dimensions> sizes{many_tiles, {3, 8, 16384}, {3, 8, 2072}, {16384, 16384, 8}};
  for (const Dimensions size : sizes) REQUIRE_THAT(answer_to(Layer{size}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Layer{{48, 80, 64}}), is_right());
}

TEST_CASE("feeds the tensor cores without conflicts, and stores only the result", "[efficiency]") {
  constexpr Dimensions kSize{128, 128, 256};
  constexpr std::size_t kProducts = 2 * kSize.m * kSize.n * kSize.k;
  const SimReport counts = counts_on(Layer{kSize});
  REQUIRE_THAT(on_tensor_cores(counts, kProducts), is_met());
  REQUIRE_THAT(bank_passes_within(counts, 1.5), is_met());
  REQUIRE_THAT(at_most(counts, bytes_stored, kSize.m * kSize.n * sizeof(Bf16) * 3 / 2,
                       "bytes of stores to global memory",
                       "Combine the two products while they are in registers."),
               is_met());
  // Tiles of 32 x 32 elements of out load 3 x 32 elements for 2 x 32 x 32 multiply-adds.
  REQUIRE_THAT(at_most(counts, bytes_loaded, kProducts * 3 / 64 * sizeof(Bf16),
                       "bytes of loads from global memory",
                       "Tensor cores starve unless a block uses what it loads many times."),
               is_met());
}

TEST_CASE("beats wmma", "[speed]") {
  const std::size_t side = gpu().multiprocessors >= 64 ? 4096 : 2048;
  REQUIRE_THAT(speed_on(TimedLayer{{side, side, side}}), meets_gate());
}
