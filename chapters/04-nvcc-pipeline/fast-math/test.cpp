#include <array>
#include <cmath>

#include "../support/device_code.hpp"
#include "api.hpp"
#include "base/text.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(potential)> kPotential{"potential"};

// As a share of the amplitude. Adding 1,024 floats in any order costs at most 0.61e-4.
constexpr double kBound = 1e-4;
constexpr double kNearMiss = 0.02;  // a fast cosine stays within this, and a wrong formula does not
constexpr Values kFromZeroToOne{0, 1 << 24, 0x1p-24F};

// Each row of an input is one probe or one charge.
struct Potential : Problem {
  std::size_t n;
  std::size_t m;
  Input<float> probes{*this, "probes", {n, 4}, kFromZeroToOne};
  Input<float> charges{*this, "charges", {m, 4}, kFromZeroToOne};
  Output<float> out{*this, "out", n};

  Potential(int probe_count, int charge_count)
      : Problem(fmt::format("n = {}, m = {}", probe_count, charge_count)),
        n(probe_count),
        m(charge_count) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kPotential.in(answer)(reinterpret_cast<const Probe*>(probes.data()), static_cast<int>(n),
                          reinterpret_cast<const Charge*>(charges.data()), static_cast<int>(m),
                          out.data(), stream);
  }

  Fault verify() const override {
    Fault fault = beyond(kBound);
    if (fault && !beyond(kNearMiss)) {
      *fault +=
          "\nAll are nearly right. If no other cause is named, an approximation is too coarse. "
          "Which function has a fast form that loses digits as its argument grows?";
    }
    return fault;
  }

  Fault beyond(double bound) const {
    const std::vector<float> all_charges = charges.values();
    return out.compare([&](std::size_t i) {
      const std::array<double, 3> place{probes(i, 0), probes(i, 1), probes(i, 2)};
      double amplitude = 0;
      for (std::size_t j = 0; j < m; ++j) {
        const double dx = place[0] - all_charges[4 * j];
        const double dy = place[1] - all_charges[4 * j + 1];
        const double dz = place[2] - all_charges[4 * j + 2];
        amplitude += all_charges[4 * j + 3] / std::sqrt(kSoftening + dx * dx + dy * dy + dz * dz);
      }
      return Approximately{amplitude * std::cos(double{kOmega} * probes(i, 3)), bound * amplitude};
    });
  }
};

Outcome is_optimised(const Image& ptx) {
  if (!contains(target_of(ptx.contents), "debug")) return {};
  return {"The PTX is marked \"debug\": -G has switched the optimiser off."};
}

// Each of these is one line of PTX, so a count of instructions would not show what it costs.
Outcome avoids_long_sequences(const Image& ptx) {
  for (const char* opcode : {"div.rn.f32", "div.rn.ftz.f32", "rcp.rn.f32", "rcp.rn.ftz.f32",
                             "sqrt.rn", "rsqrt.approx.f64"}) {
    if (!has_instruction(ptx.contents, opcode)) continue;
    return {fmt::format(
        "The PTX has {}, which ptxas expands into a long sequence to get the last bits right.\nThe "
        "bound allows a float instruction that is marked .approx or .full.",
        opcode)};
  }
  return {};
}

}  // namespace

TEST_CASE("stays within the bound", "[correctness]") {
  for (const int n : {100, 0, 1, 255, 257, 1031})
    REQUIRE_THAT(answer_to(Potential{n, 3}), is_right());
  for (const int m : {0, 1, 37, 261, kMostCharges}) {
    REQUIRE_THAT(answer_to(Potential{9, m}), is_right());
  }
}

TEST_CASE("stays within the bound for many probes", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Potential{70'001, 21}), is_right());
  REQUIRE_THAT(answer_to(Potential{1 << 24, 3}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Potential{300, 5}), is_right());
}

TEST_CASE("is optimised, and has no exact division or square root", "[efficiency]") {
  counts_on(Potential{64, 16});
  for (const Image& ptx : loadable_images(Image::Kind::Ptx)) {
    REQUIRE_THAT(is_optimised(ptx), is_met());
    REQUIRE_THAT(avoids_long_sequences(ptx), is_met());
  }
}

TEST_CASE("beats the default options", "[speed]") {
  REQUIRE_THAT(speed_on(Potential{2048 * gpu().multiprocessors, kMostCharges}), meets_gate());
}
