#include "../support/grain_problem.hpp"
#include "../support/vector_check.hpp"
#include "api.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(simulate_grains)> kSimulateGrains{"simulate_grains"};

using enum Scene::Kind;

Scene scene_of(Scene::Kind kind, int patch_grains, int substeps, int copies_along = 1) {
  return {kind, patch_grains, copies_along, substeps, kMostTravel};
}

struct Simulate : GrainProblem {
  Scene::Kind kind;
  int substeps;
  InOut<float3> positions{*this, "positions", grain_count()};
  InOut<float3> velocities{*this, "velocities", grain_count()};
  Output<unsigned char> scratch{*this, "scratch", 256 * grain_count() + 4096};
  std::vector<PredictedMotion> expected;
  MotionTolerance tolerance;

  Simulate(const Scene& scene, int3 grid_size, std::vector<Grain> fixed_patch = {})
      : GrainProblem(scene, grid_size, std::move(fixed_patch)),
        kind(scene.kind),
        substeps(scene.substeps),
        expected(predict_motion(patch(), substeps, scene.extent())),
        tolerance(motion_tolerance(substeps, scene.extent())) {}

  std::uint64_t simulated_steps() const override { return 40'000'000; }
  void prepare() override { deal(positions, velocities); }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kSimulateGrains.in(answer)(positions.data(), velocities.data(), static_cast<int>(grain_count()),
                               substeps, unbuilt_grid(), scratch.data(), stream);
  }
  Fault verify() const override {
    const std::vector<float3> found_positions = positions.values();
    const std::vector<float3> found_velocities = velocities.values();
    for (std::size_t i = 0; i < grain_count(); ++i) {
      Fault fault = check_vector({"velocities", i}, found_velocities[i],
                                 expected[placement_of(i).original].velocity, tolerance.velocity);
      if (!fault) fault = check_position(i, found_positions[i]);
      if (fault) return *fault + "\n" + advice(i, {found_positions[i], found_velocities[i]});
    }
    return std::nullopt;
  }

  Fault check_position(std::size_t i, float3 found) const {
    const Placement& at = placement_of(i);
    return check_vector({"positions", i}, found,
                        expected[at.original].position + ExactVector::of(at.shift),
                        tolerance.position);
  }

  std::string advice(std::size_t i, Grain found) const {
    if (const Fault cause = cause_of_nan(found.velocity)) return *cause;
    const float3 change = found.velocity - patch()[placement_of(i).original].velocity;
    if (dot(change, change) == 0) {
      return "That is the velocity it began with. Put back the buffer that was written last.";
    }
    for (std::size_t other = 0; other < grain_count(); ++other) {
      if (other != i && !check_position(other, found.position)) {
        return fmt::format("This is grain {}'s result. Put slot s back at grid.ids[s].", other);
      }
    }
    return fmt::format(
        "Is a contact missed? {}\nOr is a neighbour read after it has moved on, or the wrong "
        "buffer put back?",
        kind == crowd ? "A grain here has up to 80 neighbours, and a full list must drop none."
                      : "Cells must be kReach + kMostTravel wide. With lists, both the cells and "
                        "the listed distance must be kReach + 2 * kMostTravel.");
  }
};

// The same, with the substep that Warp computed in place of the oracle's.
struct SubstepOfWarp : Simulate {
  SubstepOfWarp()
      : Simulate(scene_of(heap, static_cast<int>(warp_records().size()), 1), {8, 8, 8},
                 warp_patch()) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
      if (expected[i].is_doubtful) throw CourseError("A recorded grain is at an edge of the law.");
      expected[i].position = ExactVector::of(warp_records()[i].after.position);
      expected[i].velocity = ExactVector::of(warp_records()[i].after.velocity);
    }
  }
};

std::uint64_t load_sectors(const Counts& counts) { return counts.global_loads.cost; }

}  // namespace

TEST_CASE("moves grains whose contacts begin and end", "[correctness]") {
  for (const auto& [n, substeps] :
       {std::pair{40, 1}, {1, 3}, {33, 2}, {259, 7}, {64, 16}, {0, 2}}) {
    REQUIRE_THAT(answer_to(Simulate{scene_of(clumps, n, substeps), {16, 4, 8}}), is_right());
  }
}

TEST_CASE("finds contacts between grains that start far apart", "[correctness]") {
  REQUIRE_THAT(answer_to(Simulate{scene_of(head_on, 288, 8), {16, 8, 16}}), is_right());
}

TEST_CASE("moves a crowd in which a grain has dozens of neighbours", "[correctness]") {
  REQUIRE_THAT(answer_to(Simulate{scene_of(crowd, 256, 2), {4, 4, 4}}), is_right());
}

TEST_CASE("moves a bed of grains that stick together", "[correctness]") {
  REQUIRE_THAT(answer_to(Simulate{scene_of(bed, 300, 2), {8, 8, 8}}), is_right());
}

TEST_CASE("moves grains that nearly coincide, just touch, or lie deep in the ground",
          "[correctness]") {
  const std::vector<Grain> patch = unusual_patch();
  const Scene scene = scene_of(heap, static_cast<int>(patch.size()), 1);
  REQUIRE_THAT(answer_to(Simulate{scene, {8, 8, 8}, patch}), is_right());
}

TEST_CASE("agrees with the substep that NVIDIA Warp computed", "[correctness]") {
  REQUIRE_THAT(answer_to(SubstepOfWarp{}), is_right());
}

TEST_CASE("moves many grains", "[correctness][large]") {
  // The simulator cannot sample a substep, which needs the whole grid to be built.
  REQUIRE_THAT(answer_to(Simulate{scene_of(clumps, 811, 1, 9), {64, 8, 64}}), is_right());
  const Scene most = scene_of(bed, 16384, 4, 16);
  REQUIRE_THAT(answer_to(Surveyed<Simulate>{most, int3{256, 32, 128}}), is_right());
}

TEST_CASE("takes the most substeps", "[correctness][large]") {
  const Scene scene = is_simulated() ? scene_of(bed, 150, 64) : scene_of(bed, 500, 64, 3);
  REQUIRE_THAT(answer_to(Simulate{scene, {32, 8, 32}}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Simulate{scene_of(clumps, 400, 1), {8, 8, 8}}), is_right());
}

TEST_CASE("finds neighbours side by side in memory", "[efficiency]") {
  const auto problem = [] { return Simulate{scene_of(bed, 640, 4), {8, 8, 8}}; };
  const std::uint64_t limit = load_sectors(baseline_counts_on(problem()).total()) * 8 / 10;
  REQUIRE_THAT(at_most(counts_on(problem()), load_sectors, limit, "sector loads",
                       "Keep the grains in order of cell from the first substep to the last."),
               is_met());
}

TEST_CASE("beats a kernel for each stage on a million grains", "[speed]") {
  REQUIRE_THAT(speed_on(Simulate{scene_of(bed, 4096, 32, 16), {256, 16, 256}}), meets_gate());
}
