#include "../support/grain_problem.hpp"
#include "../support/vector_check.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(grain_forces)> kGrainForces{"grain_forces"};

using enum Scene::Kind;

struct Forces : GrainProblem {
  Given<float3> positions{*this, "positions", grain_count()};
  Given<float3> velocities{*this, "velocities", grain_count()};
  Output<float3> forces{*this, "forces", grain_count()};
  Output<unsigned char> scratch{*this, "scratch", 64 * grain_count() + 1024};
  std::vector<PredictedForce> expected;

  Forces(const Scene& scene, int3 grid_size, std::vector<Grain> fixed_patch = {})
      : GrainProblem(scene, grid_size, std::move(fixed_patch)),
        expected(predict_forces(patch(), scene.extent())) {}

  std::uint64_t simulated_steps() const override { return 40'000'000; }
  void prepare() override { deal(positions, velocities); }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kGrainForces.in(answer)(positions.data(), velocities.data(), forces.data(),
                            static_cast<int>(grain_count()), unbuilt_grid(), scratch.data(),
                            stream);
  }
  Fault verify() const override {
    const std::vector<float3> found = forces.values();
    for (std::size_t i = 0; i < found.size(); ++i) {
      const PredictedForce& grain = expected[placement_of(i).original];
      if (const Fault fault = check_vector({"forces", i}, found[i], grain.force, grain.tolerance)) {
        if (const Fault cause = cause_of_nan(found[i])) return *fault + "\n" + *cause;
        return fmt::format(
            "{}\nThat grain touches {} others. Is a cell missed, or is a slot taken for an index?",
            *fault, grain.contacts);
      }
    }
    return std::nullopt;
  }
};

// The same, with the forces that Warp computed in place of the oracle's.
struct ForcesOfWarp : Forces {
  ForcesOfWarp()
      : Forces({heap, static_cast<int>(warp_records().size())}, {8, 8, 8}, warp_patch()) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (expected[i].is_doubtful) throw CourseError("A recorded grain is at an edge of the law.");
      expected[i].force = ExactVector::of(warp_records()[i].force);
      expected[i].tolerance *= 2;  // Warp rounds too
    }
  }
};

// A small heap in each corner of the space that the contract allows.
Forces heaps_in_corners() {
  Draw draw(1);
  const std::vector<Grain> patch = draw_patch({heap, 60, 2}, draw);
  std::vector<Grain> grains;
  for (int corner = 0; corner < 8; ++corner) {
    const float3 shift{corner & 1 ? 31.5F : -31.5F, corner & 2 ? 31.125F : -31.875F,
                       corner & 4 ? 31.5F : -31.5F};
    for (const Grain& grain : patch) grains.push_back({grain.position + shift, grain.velocity});
  }
  return {{heap, static_cast<int>(grains.size())}, {8, 8, 8}, grains};
}

std::uint64_t load_sectors(const Counts& counts) { return counts.global_loads.cost; }

}  // namespace

TEST_CASE("finds the forces in heaps of awkward sizes", "[correctness]") {
  for (const int n : {100, 1, 2, 33, 257, 1031, 0}) {
    REQUIRE_THAT(answer_to(Forces{{heap, n}, {16, 8, 16}}), is_right());
  }
}

TEST_CASE("finds them in a heap that wraps around its grid", "[correctness]") {
  REQUIRE_THAT(answer_to(Forces{{heap, 400}, {4, 4, 4}}), is_right());
  REQUIRE_THAT(answer_to(Forces{{heap, 700}, {8, 16, 4}}), is_right());
  REQUIRE_THAT(answer_to(heaps_in_corners()), is_right());
}

TEST_CASE("finds them where a grain has dozens of contacts", "[correctness]") {
  REQUIRE_THAT(answer_to(Forces{{crowd, 256}, {8, 8, 8}}), is_right());
}

TEST_CASE("finds them where grains nearly coincide, just touch, or lie deep in the ground",
          "[correctness]") {
  const std::vector<Grain> patch = unusual_patch();
  REQUIRE_THAT(answer_to(Forces{{heap, static_cast<int>(patch.size())}, {8, 8, 8}, patch}),
               is_right());
}

TEST_CASE("agrees with the forces that NVIDIA Warp computed", "[correctness]") {
  REQUIRE_THAT(answer_to(ForcesOfWarp{}), is_right());
}

TEST_CASE("finds the forces among many grains", "[correctness][large]") {
  // The simulator cannot sample the forces, which need the whole grid to be built.
  REQUIRE_THAT(answer_to(Forces{{heap, 257, 16}, {128, 4, 64}}), is_right());
  REQUIRE_THAT(answer_to(Surveyed<Forces>{Scene{heap, 16384, 16}, int3{256, 32, 128}}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Forces{{heap, 400}, {8, 8, 8}}), is_right());
}

// Rows of three and a cheaper law may meet the gate without the copies.
TEST_CASE("finds neighbours side by side in memory (required)", "[efficiency]") {
  const auto problem = [] { return Forces{{heap, 2048}, {16, 16, 16}}; };
  const std::uint64_t limit = load_sectors(baseline_counts_on(problem()).total()) * 8 / 10;
  REQUIRE_THAT(at_most(counts_on(problem()), load_sectors, limit, "sector loads",
                       "Read positions from a copy that is in order of cell, and make each a "
                       "float4, which takes one load."),
               is_met());
}

TEST_CASE("beats reading neighbours through their indices", "[speed]") {
  REQUIRE_THAT(speed_on(Forces{{heap, 4096, 16}, {256, 16, 256}}), meets_gate());
}
