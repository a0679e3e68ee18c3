#include <algorithm>
#include <array>
#include <bit>

#include "../support/cycled.hpp"
#include "../support/vector_check.hpp"
#include "api.hpp"
#include "box_oracle.hpp"
#include "harness/computed.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(step_boxes)> kStepBoxes{"step_boxes"};

// A large problem repeats these, so that the oracle stays quick. A prime suits no block size.
constexpr std::size_t kDifferentBodies = 1031;

struct Bodies : Problem {
  std::size_t n;
  int substeps;
  double twist_tolerance = 1e-4 * substeps;
  double pose_tolerance = 1e-6 * substeps;
  std::vector<Body> bodies;
  std::vector<ExactBody> expected =
      made_from(bodies, [&](const Body& body) { return predict_body(body, substeps); });

  Bodies(std::size_t count, int substep_count, Body (*draw_one)(Draw&) = draw_body)
      : Problem(fmt::format("n = {}, substeps = {}", count, substep_count)),
        n(count),
        substeps(substep_count),
        bodies(draw_bodies(draw_one)) {}

  std::vector<Body> draw_bodies(Body (*draw_one)(Draw&)) const {
    Draw draw(random_number());
    std::vector<Body> drawn(kDifferentBodies);
    std::ranges::generate(drawn, [&] { return draw_one(draw); });
    return drawn;
  }
};

struct StepBoxes : Bodies {
  Cycled<Box> all_boxes{made_from(bodies, &Body::box), n};
  Cycled<Pose> all_poses{made_from(bodies, &Body::pose), n};
  Cycled<Twist> all_twists{made_from(bodies, &Body::twist), n};
  std::size_t phase = 0;

  Given<Box> boxes{*this, "boxes", n};
  InOut<Pose> poses{*this, "poses", n};
  InOut<Twist> twists{*this, "twists", n};
  Output<Wrench> wrenches{*this, "wrenches", n};

  using Bodies::Bodies;

  void prepare() override {
    phase = random_number() % kDifferentBodies;
    all_boxes.fill(boxes, phase);
    all_poses.fill(poses, phase);
    all_twists.fill(twists, phase);
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kStepBoxes.in(answer)(boxes.data(), poses.data(), twists.data(), wrenches.data(),
                          static_cast<int>(n), substeps, stream);
  }
  Fault verify() const override {
    const std::vector<Pose> found_poses = poses.values();
    const std::vector<Twist> found_twists = twists.values();
    for (std::size_t i = 0; i < n; ++i) {
      const ExactBody& body = expected[(i + phase) % kDifferentBodies];
      const auto& [velocity, spin] = found_twists[i];
      const auto& [centre, rotation] = found_poses[i];
      for (const Fault& fault :
           {check_vector({"twists", i, ".velocity"}, velocity, body.velocity, twist_tolerance),
            check_vector({"twists", i, ".spin"}, spin, body.spin, twist_tolerance),
            check_vector({"poses", i, ".centre"}, centre, body.centre, pose_tolerance),
            check_vector({"poses", i, ".rotation.vector"}, rotation.vector, body.rotation_vector,
                         pose_tolerance),
            check_number({"poses", i, ".rotation.scalar"}, rotation.scalar,
                         {body.rotation_scalar, pose_tolerance})}) {
        if (fault) return *fault + "\n" + advice();
      }
    }
    return std::nullopt;
  }

  const char* advice() const {
    return substeps == 1 ? "Does each stage get what the one before has changed, and are both the "
                           "pose and the twist stored?"
                         : "Every substep needs a new wrench, from the newest pose and twist.";
  }
};

// Too many to store on the simulator. Each pose and each twist is a row of floats.
struct StepMostBoxes : Bodies {
  template <class T>
  static constexpr std::size_t kFloatsIn = sizeof(T) / sizeof(float);

  template <class T>
  ComputedInOut<float> rows_of(const char* name, T Body::* member) {
    return {*this, name, {n, kFloatsIn<T>}, [this, member](std::uint64_t, std::size_t at) {
              const T& value = bodies[at / kFloatsIn<T> % kDifferentBodies].*member;
              return std::bit_cast<std::array<float, kFloatsIn<T>>>(value)[at % kFloatsIn<T>];
            }};
  }

  Computed<Box> boxes{*this, "boxes", n, [this](std::uint64_t, std::size_t i) {
                        return bodies[i % kDifferentBodies].box;
                      }};
  ComputedInOut<float> poses = rows_of("poses", &Body::pose);
  ComputedInOut<float> twists = rows_of("twists", &Body::twist);
  Output<Wrench> wrenches{*this, "wrenches", n};

  StepMostBoxes() : Bodies(1 << 24, 1) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    kStepBoxes.in(answer)(boxes.data(), reinterpret_cast<Pose*>(poses.data()),
                          reinterpret_cast<Twist*>(twists.data()), wrenches.data(),
                          static_cast<int>(n), substeps, stream);
  }
  Fault verify() const override {
    const Fault fault = twists.compare([&](std::size_t i, std::size_t col) {
      const ExactBody& body = expected[i % kDifferentBodies];
      const ExactVector part = col < 3 ? body.velocity : body.spin;
      return Approximately{std::array{part.x, part.y, part.z}[col % 3], twist_tolerance};
    });
    return fault ? fault : poses.compare([&](std::size_t i, std::size_t col) {
      const ExactBody& body = expected[i % kDifferentBodies];
      const ExactVector part = col < 3 ? body.centre : body.rotation_vector;
      return Approximately{
          col < 6 ? std::array{part.x, part.y, part.z}[col % 3] : body.rotation_scalar,
          pose_tolerance};
    });
  }
};

std::uint64_t sectors(const Counts& counts) {
  return counts.global_loads.cost + counts.global_stores.cost;
}

}  // namespace

TEST_CASE("takes one substep for awkward numbers of boxes", "[correctness]") {
  for (const std::size_t n : {100, 1, 31, 255, 256, 257, 1025, 2049, 0}) {
    REQUIRE_THAT(answer_to(StepBoxes{n, 1}), is_right());
  }
}

TEST_CASE("takes several substeps", "[correctness]") {
  for (const int substeps : {2, 5, 16})
    REQUIRE_THAT(answer_to(StepBoxes{300, substeps}), is_right());
}

TEST_CASE("moves boxes that are at rest, and thin plates", "[correctness]") {
  INFO("A velocity of 0 has no direction, and all eight corners of a plate can be in the ground.");
  REQUIRE_THAT(answer_to(StepBoxes{100, 2, draw_unusual_body}), is_right());
}

TEST_CASE("moves many boxes", "[correctness][large]") {
  REQUIRE_THAT(answer_to(StepBoxes{70001, 1}), is_right());
  REQUIRE_THAT(answer_to(StepMostBoxes{}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(StepBoxes{300, 2}), is_right());
}

TEST_CASE("keeps a box in registers from stage to stage", "[efficiency]") {
  const std::uint64_t limit = sectors(baseline_counts_on(StepBoxes{1024, 4}).total()) / 2;
  REQUIRE_THAT(at_most(counts_on(StepBoxes{1024, 4}), sectors, limit, "sector loads and stores",
                       "Load a box once, and hand it from stage to stage in variables."),
               is_met());
}

TEST_CASE("beats a kernel for each stage", "[speed]") {
  constexpr std::size_t kMostBoxes = 1 << 21;
  const std::size_t n = streaming_items(sizeof(Box) + 2 * (sizeof(Pose) + sizeof(Twist)));
  REQUIRE_THAT(speed_on(StepBoxes{std::min(n, kMostBoxes), 4}), meets_gate());
}
