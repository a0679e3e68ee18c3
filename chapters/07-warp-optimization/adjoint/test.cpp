#include <algorithm>

#include "../support/cycled.hpp"
#include "../support/draw.hpp"
#include "../support/vector_check.hpp"
#include "aim.hpp"
#include "api.hpp"
#include "flight.hpp"
#include "harness/harness.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(throw_gradients)> kThrowGradients{"throw_gradients"};

struct Throw {
  Ball start;
  float3 target;
  Approximately loss;
  ExactBall gradient;
  double gradient_tolerance = 0;
};

double largest_difference(ExactBall a, ExactBall b) {
  return std::max((a.position - b.position).length(), (a.velocity - b.velocity).length());
}

// About half of the balls meet the ground within half a second, and some start inside it.
Throw draw_throw(Draw& draw, int steps) {
  const Ball ball{(draw.within(0.9) + ExactVector{0, 1.2, 0}).rounded(), draw.within(8).rounded()};
  const float3 target = draw.within(5).rounded();
  const ExactBall start = ExactBall::of(ball);
  const double loss = loss_of(start, ExactVector::of(target), steps);
  const ExactBall gradient = finite_differences(start, ExactVector::of(target), steps);
  Throw drawn{ball,
              target,
              {loss, 1e-4 * (1 + loss)},
              gradient,
              2e-4 * (1 + largest_difference(gradient, {}))};

  // A bounce magnifies the rounding of the height. Allow what far more than that would change.
  for (const double lift : {-2e-5, 2e-5}) {
    ExactBall lifted = start;
    lifted.position.y += lift;
    drawn.loss.tolerance += std::abs(loss_of(lifted, ExactVector::of(target), steps) - loss);
    drawn.gradient_tolerance +=
        largest_difference(finite_differences(lifted, ExactVector::of(target), steps), gradient);
  }
  return drawn;
}

struct Gradients : Problem {
  // A large problem repeats these, so that the oracle stays quick. A prime suits no block size.
  static constexpr std::size_t kDifferentThrows = 331;

  std::size_t n;
  int steps;
  std::vector<Throw> throws = draw_throws();
  Cycled<Ball> all_starts{made_from(throws, &Throw::start), n};
  Cycled<float3> all_targets{made_from(throws, &Throw::target), n};
  std::size_t phase = 0;

  Given<Ball> starts{*this, "starts", n};
  Given<float3> targets{*this, "targets", n};
  Output<float> losses{*this, "losses", n};
  Output<Ball> gradients{*this, "gradients", n};
  Output<Ball> tape{*this, "tape", (steps + 1) * n};

  Gradients(std::size_t count, int step_count)
      : Problem(fmt::format("n = {}, steps = {}", count, step_count)),
        n(count),
        steps(step_count) {}

  std::vector<Throw> draw_throws() const {
    Draw draw(random_number());
    std::vector<Throw> drawn(std::min(n + 7, kDifferentThrows));
    std::ranges::generate(drawn, [&] { return draw_throw(draw, steps); });
    return drawn;
  }

  void prepare() override {
    phase = random_number() % throws.size();
    all_starts.fill(starts, phase);
    all_targets.fill(targets, phase);
  }
  void call(const Implementation& answer, cudaStream_t stream) override {
    kThrowGradients.in(answer)(starts.data(), targets.data(), losses.data(), gradients.data(),
                               tape.data(), static_cast<int>(n), steps, stream);
  }
  Fault verify() const override {
    // Unlike values(), this also works where the simulator has run a sample of the blocks.
    if (tape.is_huge()) {
      const auto loss = [&](std::size_t i) { return throws[(i + phase) % throws.size()].loss; };
      if (Fault fault = losses.compare(loss)) return fault;
    }
    const std::vector<float> found_losses = losses.values();
    const std::vector<Ball> found = gradients.values();
    for (std::size_t i = 0; i < n; ++i) {
      const Throw& wanted = throws[(i + phase) % throws.size()];
      if (Fault fault = check_number({"losses", i}, found_losses[i], wanted.loss)) return fault;
      for (const Fault& fault :
           {check_vector({"gradients", i, ".position"}, found[i].position, wanted.gradient.position,
                         wanted.gradient_tolerance),
            check_vector({"gradients", i, ".velocity"}, found[i].velocity, wanted.gradient.velocity,
                         wanted.gradient_tolerance)}) {
        if (fault)
          return *fault + "\nThe loss is right, but finite differences give another slope. " +
                 advice();
      }
    }
    return std::nullopt;
  }

  const char* advice() const {
    if (steps == 0) return "With no steps, it is the miss by the position, and 0 by the velocity.";
    return steps == 1
               ? "Does step_back get this thread's ball from before the step? Is a term missing? "
                 "If only y is wrong, check d_depth and its sign."
               : "Does each step_back get the ball from before its step, last step first? Check "
                 "too what one step hides: d_after.velocity, which is 0 there, and the small "
                 "share that goes through speed.";
  }
};

struct Descent : Problem {
  std::vector<Ball> throws;

  Descent() : Problem("one throw that is improved by gradient descent") {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    throws = Aim::descend(kThrowGradients.in(answer), stream,
                          [] { return cudaDeviceSynchronize() == cudaSuccess; });
  }
  Fault verify() const override {
    const ExactBall end = fly(ExactBall::of(throws.back()), Aim::kSteps);
    const double miss = (end.position - ExactVector::of(Aim::kTarget)).length();
    if (miss <= Aim::kNearEnough) return std::nullopt;
    return fmt::format(
        "throw {} still misses by {:.3g} m. The gradients do not lead to the target.",
        throws.size(), miss);
  }
};

std::uint64_t sectors(const Counts& counts) {
  return counts.global_loads.cost + counts.global_stores.cost;
}

}  // namespace

TEST_CASE("matches finite differences over one step", "[correctness]") {
  for (const std::size_t n : {100, 1, 255, 257, 1025, 0}) {
    REQUIRE_THAT(answer_to(Gradients{n, 1}), is_right());
  }
}

TEST_CASE("matches finite differences over whole flights", "[correctness]") {
  for (const auto& [n, steps] :
       {std::pair<std::size_t, int>{70, 2}, {259, 13}, {65, 64}, {31, 200}, {33, 0}}) {
    REQUIRE_THAT(answer_to(Gradients{n, steps}), is_right());
  }
}

TEST_CASE("steers a bouncing throw to its target", "[correctness]") {
  REQUIRE_THAT(answer_to(Descent{}), is_right());
}

TEST_CASE("differentiates many throws", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Gradients{70001, 3}), is_right());
  REQUIRE_THAT(answer_to(Gradients{1 << 20, 200}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  REQUIRE_THAT(gpu_use_on(Gradients{400, 3}), is_right());
}

TEST_CASE("moves little besides the tape", "[efficiency]") {
  const std::uint64_t limit = sectors(baseline_counts_on(Gradients{512, 32}).total()) * 6 / 10;
  REQUIRE_THAT(at_most(counts_on(Gradients{512, 32}), sectors, limit, "sector loads and stores",
                       "Keep the ball and the gradient in registers from step to step."),
               is_met());
}

TEST_CASE("beats a launch for each step and each adjoint", "[speed]") {
  REQUIRE_THAT(speed_on(Gradients{1 << 18, 64}), meets_gate());
}
