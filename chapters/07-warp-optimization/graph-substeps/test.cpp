#include <array>
#include <random>
#include <string_view>
#include <vector>

#include "../support/as_vectors.hpp"
#include "../support/vector_check.hpp"
#include "api.hpp"
#include "harness/given.hpp"
#include "harness/harness.hpp"
#include "harness/lifetime.hpp"

using namespace kernelcraft;

namespace {

const Entry<decltype(create_stepper)> kCreateStepper{"create_stepper"};
const Entry<decltype(advance_frame)> kAdvanceFrame{"advance_frame"};
const Entry<decltype(destroy_stepper)> kDestroyStepper{"destroy_stepper"};

// For each substep. Rounding moves a position by about 2^-24, and the threads turn that into 280
// times as much velocity. Errors do not grow afterwards, because the motion is linear and damped.
constexpr double kPositionError = 0x1p-20;
constexpr double kVelocityError = 0x1p-12;

struct State {
  std::vector<double> position;
  std::vector<double> velocity;
};

Fault check_all(std::string_view name, const std::vector<float>& found,
                const std::vector<double>& wanted, double tolerance) {
  for (std::size_t at = 0; at < found.size(); at += 3) {
    if (Fault fault = check_vector({name, at / 3}, {found[at], found[at + 1], found[at + 2]},
                                   {wanted[at], wanted[at + 1], wanted[at + 2]}, tolerance)) {
      return fault;
    }
  }
  return std::nullopt;
}

// Several frames, each in its own wind, queued with no wait between them.
struct Frames : Problem {
  std::size_t rows;
  std::size_t cols;
  int substeps;
  std::vector<std::array<float, 3>> winds;
  InOut<float> position{*this, "position", {rows * cols, 3}};
  InOut<float> velocity{*this, "velocity", {rows * cols, 3}};
  AnswerObject<Stepper> stepper;
  State start;

  Frames(Extent net, int substep_count, std::size_t frames, Lifetime lifetime = Lifetime::one_call)
      : Problem(fmt::format("rows = {}, cols = {}, substeps = {}, frames = {}", net.rows, net.cols,
                            substep_count, frames)),
        rows(net.rows),
        cols(net.cols),
        substeps(substep_count),
        winds(frames),
        stepper(lifetime) {}

  void prepare() override {
    std::mt19937_64 random(random_number());
    std::uniform_real_distribution<float> draw(-1, 1);
    const auto fill = [&](InOut<float>& buffer) {
      std::vector<float> values(3 * rows * cols);
      for (float& value : values) value = draw(random);
      buffer.assign(values);
      return std::vector<double>(values.begin(), values.end());
    };
    start = {fill(position), fill(velocity)};
    for (auto& wind : winds) wind = {8 * draw(random), 8 * draw(random), 8 * draw(random)};
  }

  void call(const Implementation& answer, cudaStream_t stream) override {
    const Net net{as_vectors(position.data()), as_vectors(velocity.data()), static_cast<int>(rows),
                  static_cast<int>(cols)};
    stepper.use([&] { return kCreateStepper.in(answer)(net, substeps); },
                [&](Stepper* made) {
                  for (const auto& [x, y, z] : winds)
                    kAdvanceFrame.in(answer)(made, {x, y, z}, stream);
                },
                kDestroyStepper.in(answer));
  }

  void take_substep(State& state, const std::array<float, 3>& wind) const {
    const std::vector<double>& x = state.position;
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t col = 0; col < cols; ++col) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
          const std::size_t at = 3 * (row * cols + col) + axis;
          double stretch = 0;
          if (col > 0) stretch += x[at - 3] - x[at];
          if (col + 1 < cols) stretch += x[at + 3] - x[at];
          if (row > 0) stretch += x[at - 3 * cols] - x[at];
          if (row + 1 < rows) stretch += x[at + 3 * cols] - x[at];
          double& v = state.velocity[at];
          v += kTimeStep * (kStiffness * stretch + kDrag * (wind.at(axis) - v));
        }
      }
    }
    for (std::size_t at = 0; at < x.size(); ++at)
      state.position[at] += kTimeStep * state.velocity[at];
  }

  Fault verify() const override {
    State end = start;
    for (const auto& wind : winds) {
      for (int substep = 0; substep < substeps; ++substep) take_substep(end, wind);
    }
    const double steps = static_cast<double>(winds.size()) * substeps;
    Fault fault = check_all("velocity", velocity.values(), end.velocity, steps * kVelocityError);
    if (!fault) {
      fault = check_all("position", position.values(), end.position, steps * kPositionError);
    }
    if (!fault) return stepper.leak();
    return *fault +
           "\nDoes every recorded launch name the stream that is captured, does each frame's wind "
           "reach the graph in the stream's order, and does the result end in the net's arrays?";
  }
};

constexpr Lifetime kKept = Lifetime::whole_problem;

// Counts the launches of kernels and of graphs, also those that are only being recorded.
struct CountedFrame : Frames {
  std::size_t launches = 0;

  CountedFrame() : Frames({16, 20}, 32, 1, kKept) {}

  void call(const Implementation& answer, cudaStream_t stream) override {
    const RuntimeWatch watch;
    Frames::call(answer, stream);
    launches = watch.log().launches;
  }
};

}  // namespace

TEST_CASE("advances one frame", "[correctness]") {
  for (const Extent net :
       std::vector<Extent>{{5, 7}, {1, 1}, {1, 33}, {40, 1}, {16, 16}, {37, 29}}) {
    for (const int substeps : {1, 4}) REQUIRE_THAT(answer_to(Frames{net, substeps, 1}), is_right());
  }
}

TEST_CASE("gives each frame its own wind", "[correctness]") {
  for (const int substeps : {2, 7, 64}) {
    REQUIRE_THAT(answer_to(Frames{{9, 13}, substeps, 4}), is_right());
  }
}

TEST_CASE("goes on from a state that the caller has changed", "[correctness]") {
  REQUIRE_THAT(answer_to(Frames{{9, 13}, 3, 1, kKept}), is_right());
}

TEST_CASE("keeps two steppers apart", "[correctness]") {
  INFO("Another stepper is made and used in between. Keep what belongs to one in its Stepper.");
  Frames first{{9, 13}, 3, 1, kKept};
  Frames second{{7, 5}, 2, 1, kKept};
  for (Frames* frames : {&first, &second, &first})
    REQUIRE_THAT(answer_to(lent(*frames)), is_right());
}

TEST_CASE("advances large nets, and long frames", "[correctness][large]") {
  REQUIRE_THAT(answer_to(Frames{{512, 512}, is_simulated() ? 1 : 3, 1}), is_right());
  REQUIRE_THAT(answer_to(Frames{{11, 27}, 256, 2}), is_right());
}

TEST_CASE("does its work on the GPU", "[build]") {
  // The graph is recorded first, while launches still have their effect.
  Frames frames{{20, 30}, 2, 1, kKept};
  answer_to(lent(frames));
  REQUIRE_THAT(gpu_use_on(lent(frames)), is_right());
}

// Fusing alone halves the launches, which can be enough for the gate.
TEST_CASE("queues a frame with a few launches (required)", "[efficiency]") {
  constexpr std::size_t kMostLaunches = 8;
  CountedFrame frame;
  counts_on(lent(frame));  // the first frame may record
  counts_on(lent(frame));
  Outcome outcome;
  if (frame.launches > kMostLaunches) {
    outcome.fault = fmt::format(
        "The second frame of {} substeps makes or records {} launches. The limit is {}.\nRecord "
        "the substeps once, and replay that graph in every frame.",
        frame.substeps, frame.launches, kMostLaunches);
  }
  REQUIRE_THAT(outcome, is_met());
}

TEST_CASE("beats launching every kernel from the host", "[speed]") {
  REQUIRE_THAT(speed_on(Frames{{64, 64}, 64, 8, kKept}), meets_gate());
}
