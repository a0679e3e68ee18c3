#include <algorithm>
#include <functional>

#include "../support/cycled.hpp"
#include "../support/spot_check.hpp"
#include "../support/vector_check.hpp"
#include "api.hpp"
#include "box_oracle.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(step_boxes)> kStepBoxes{"step_boxes"};

constexpr std::size_t kMostTimedBoxes = 1 << 21;

struct StepBoxes : Problem {
  // A large problem repeats these, so that the oracle stays quick. A prime suits no block size.
  static constexpr std::size_t kDifferentBodies = 1031;

  std::size_t n;
  int substeps;
  std::vector<Body> bodies = draw_bodies();
  std::vector<ExactBody> expected =
      made_from(bodies, [&](const Body& body) { return predict_body(body, substeps); });
  Cycled<Box> all_boxes{made_from(bodies, &Body::box), n};
  Cycled<Pose> all_poses{made_from(bodies, &Body::pose), n};
  Cycled<Twist> all_twists{made_from(bodies, &Body::twist), n};
  std::size_t phase = 0;

  Given<Box> boxes{*this, "boxes", n};
  InOut<Pose> poses{*this, "poses", n};
  InOut<Twist> twists{*this, "twists", n};
  Output<Wrench> wrenches{*this, "wrenches", n};

  StepBoxes(std::size_t count, int substep_count)
      : Problem(fmt::format("n = {}, substeps = {}", count, substep_count)),
        n(count),
        substeps(substep_count) {}

  std::vector<Body> draw_bodies() const {
    Draw draw(random_number());
    std::vector<Body> drawn(kDifferentBodies);
    std::ranges::generate(drawn, [&] { return draw_body(draw); });
    return drawn;
  }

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

  Fault check_twist(std::size_t i, const Twist* found) const {
    const ExactBody& body = expected[(i + phase) % kDifferentBodies];
    const double tolerance = 1e-4 * substeps;
    const Fault fault =
        check_vector({"twists", i, ".velocity"}, found->velocity, body.velocity, tolerance);
    return fault ? fault : check_vector({"twists", i, ".spin"}, found->spin, body.spin, tolerance);
  }

  Fault check_pose(std::size_t i, const Pose* found) const {
    const ExactBody& body = expected[(i + phase) % kDifferentBodies];
    const double tolerance = 1e-6 * substeps;
    const auto& [centre, rotation] = *found;
    for (const Fault& fault :
         {check_vector({"poses", i, ".centre"}, centre, body.centre, tolerance),
          check_vector({"poses", i, ".rotation.vector"}, rotation.vector, body.rotation_vector,
                       tolerance),
          check_number({"poses", i, ".rotation.scalar"}, rotation.scalar,
                       {body.rotation_scalar, tolerance})}) {
      if (fault) return fault;
    }
    return std::nullopt;
  }

  template <class T, class Check>
  Fault check_each(const InOut<T>& buffer, const Check& check) const {
    if (n > kMostTimedBoxes) return spot_check(buffer, 4096, random_number(), check);
    const std::vector<T> found = buffer.values();
    for (std::size_t i = 0; i < n; ++i) {
      if (Fault fault = check(i, &found[i])) return fault;
    }
    return std::nullopt;
  }

  Fault verify() const override {
    Fault fault = check_each(twists, std::bind_front(&StepBoxes::check_twist, this));
    if (!fault) fault = check_each(poses, std::bind_front(&StepBoxes::check_pose, this));
    return fault ? Fault(*fault + "\n" + advice()) : fault;
  }

  const char* advice() const {
    return substeps == 1 ? "Does each stage get what the one before has changed, and are both the "
                           "pose and the twist stored?"
                         : "Every substep needs a new wrench, from the newest pose and twist.";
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

TEST_CASE("moves many boxes", "[correctness][large]") {
  REQUIRE_THAT(answer_to(StepBoxes{70001, 1}), is_right());
  // Arrays that are updated in place are always stored, and these take a gigabyte.
  if (!is_simulated()) REQUIRE_THAT(answer_to(StepBoxes{1 << 24, 3}), is_right());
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
  const std::size_t n = streaming_items(sizeof(Box) + 2 * (sizeof(Pose) + sizeof(Twist)));
  REQUIRE_THAT(speed_on(StepBoxes{std::min(n, kMostTimedBoxes), 4}), meets_gate());
}
