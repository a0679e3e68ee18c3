// Improves a throw by gradient descent with the answer's gradients, and draws every attempt.

#include "harness/demo.hpp"

#include <fmt/format.h>

#include "../support/ball_picture.hpp"
#include "aim.hpp"
#include "base/error.hpp"
#include "flight.hpp"
#include "harness/gpu.hpp"

namespace kernelcraft {
namespace {

const Entry<decltype(throw_gradients)> kThrowGradients{"throw_gradients"};

// Returns where the ball ends.
ExactVector draw_flight(BallPicture& picture, Ball start, double radius, BallPicture::Paint paint) {
  ExactBall ball = ExactBall::of(start);
  for (int t = 0; t < Aim::kSteps; ++t) {
    ball = fly(ball, 1);
    picture.draw(ball.position, radius, paint);
  }
  return ball.position;
}

}  // namespace

int run_demo(const Implementation& answer, const std::vector<std::string>& arguments) {
  if (!arguments.empty() && (arguments.size() != 2 || arguments[0] != "--out")) {
    throw CourseError("The demo's only option is --out FILE.");
  }
  const std::string path = arguments.empty() ? "adjoint.gif" : arguments[1];
  const std::vector<Ball> throws = Aim::descend(kThrowGradients.in(answer), gpu().stream, [] {
    wait_for_answer();
    return true;
  });

  using Paint = BallPicture::Paint;
  const ExactVector target = ExactVector::of(Aim::kTarget);
  BallPicture earlier({3.3, 1.2, 0}, 9);
  earlier.draw(target, 0.16, Paint::red);
  Gif gif(BallPicture::kWidth, BallPicture::kHeight, BallPicture::palette());
  double miss = 0;
  fmt::print("Throw  Velocity in m/s           Miss in m\n");
  for (std::size_t i = 0; i < throws.size(); ++i) {
    BallPicture picture = earlier;
    miss = (draw_flight(picture, throws[i], 0.06, Paint::blue) - target).length();
    draw_flight(earlier, throws[i], 0.015, Paint::clay);
    gif.add_frame(picture.pixels(), i + 1 < throws.size() ? 30 : 200);
    const float3 v = throws[i].velocity;
    fmt::print("{:5}  {:7.3f} {:7.3f} {:7.3f}  {:10.4f}\n", i + 1, v.x, v.y, v.z, miss);
  }
  gif.save(path);
  fmt::print("Wrote {}: {} throws.\n", path, throws.size());
  if (miss <= Aim::kNearEnough) return 0;
  fmt::print(stderr, "The last throw still misses. Run ./course check adjoint.\n");
  return 1;
}

}  // namespace kernelcraft
