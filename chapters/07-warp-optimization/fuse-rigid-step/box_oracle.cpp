#include "box_oracle.hpp"

#include <algorithm>

namespace kernelcraft {
namespace {

// The box's own axes, in the world's.
struct Axes {
  ExactVector x;
  ExactVector y;
  ExactVector z;

  Axes(ExactVector v, double s)
      : x{1 - 2 * (v.y * v.y + v.z * v.z), 2 * (v.x * v.y + s * v.z), 2 * (v.x * v.z - s * v.y)},
        y{2 * (v.x * v.y - s * v.z), 1 - 2 * (v.z * v.z + v.x * v.x), 2 * (v.y * v.z + s * v.x)},
        z{2 * (v.x * v.z + s * v.y), 2 * (v.y * v.z - s * v.x), 1 - 2 * (v.x * v.x + v.y * v.y)} {}

  ExactVector to_world(ExactVector own) const { return x * own.x + y * own.y + z * own.z; }
  ExactVector to_own(ExactVector world) const { return {x.dot(world), y.dot(world), z.dot(world)}; }
};

void normalise_rotation(ExactBody& body) {
  const double length = std::hypot(body.rotation_vector.length(), body.rotation_scalar);
  body.rotation_vector = body.rotation_vector * (1 / length);
  body.rotation_scalar /= length;
}

void substep(ExactVector half, double mass, ExactBody& body) {
  const Axes axes(body.rotation_vector, body.rotation_scalar);
  ExactVector force = body.velocity * (-kAirDrag * body.velocity.length());
  ExactVector torque;
  for (const double x : {-half.x, half.x}) {
    for (const double y : {-half.y, half.y}) {
      for (const double z : {-half.z, half.z}) {
        const ExactVector arm = axes.to_world({x, y, z});
        const ExactVector velocity = body.velocity + body.spin.cross(arm);
        const double push = kStiffness * std::max(0.0, -(body.centre + arm).y) *
                            std::max(0.0, 1 - kDamping * velocity.y);
        const double grip = kFriction / ExactVector{velocity.x, kCreepSpeed, velocity.z}.length();
        const ExactVector contact = ExactVector{-grip * velocity.x, 1, -grip * velocity.z} * push;
        force += contact;
        torque += arm.cross(contact);
      }
    }
  }
  body.velocity += (force * (1 / mass) + ExactVector{0, kGravity, 0}) * kSubstep;
  body.centre += body.velocity * kSubstep;

  const auto moment = [&](double along) { return mass / 3 * (half.dot(half) - along * along); };
  const ExactVector inertia{moment(half.x), moment(half.y), moment(half.z)};
  const ExactVector w = axes.to_own(body.spin);
  const ExactVector t =
      axes.to_own(torque) - w.cross({inertia.x * w.x, inertia.y * w.y, inertia.z * w.z});
  body.spin += axes.to_world({t.x / inertia.x, t.y / inertia.y, t.z / inertia.z}) * kSubstep;

  const ExactVector turn = body.spin * (kSubstep / 2);
  const ExactVector vector = body.rotation_vector;
  body.rotation_vector += turn * body.rotation_scalar + turn.cross(vector);
  body.rotation_scalar -= turn.dot(vector);
  normalise_rotation(body);
  body.spin = body.spin * (1 - double{kSpinDamping} * kSubstep);
}

}  // namespace

Body draw_body(Draw& draw) {
  const ExactVector half = ExactVector{0.3, 0.3, 0.3} + draw.within(0.1);
  ExactBody body{draw.within(1.5), draw.within(1), draw.between(-1, 1), draw.within(3),
                 draw.within(6)};
  // Half of the boxes lie nearly flat, on several corners.
  if (draw.between(0, 1) < 0.5) {
    body.rotation_vector = {draw.between(-0.02, 0.02), draw.between(-1, 1),
                            draw.between(-0.02, 0.02)};
    body.rotation_scalar = 1;
  }
  normalise_rotation(body);
  const Axes axes(body.rotation_vector, body.rotation_scalar);
  const double reach_down =
      half.x * std::abs(axes.x.y) + half.y * std::abs(axes.y.y) + half.z * std::abs(axes.z.y);
  body.centre.y = reach_down + draw.between(-0.03, 0.01);
  return {{half.rounded(), static_cast<float>(draw.between(2, 5))},
          {body.centre.rounded(),
           {body.rotation_vector.rounded(), static_cast<float>(body.rotation_scalar)}},
          {body.velocity.rounded(), body.spin.rounded()}};
}

Body draw_unusual_body(Draw& draw) {
  Body body = draw_body(draw);
  if (draw.between(0, 1) < 0.5) {
    body.twist = {};
  } else {
    body.box.half_size.y = 0.002F;
    body.pose.rotation = {{0, 0, 0}, 1};
    body.pose.centre.y = static_cast<float>(draw.between(-0.008, 0));
  }
  return body;
}

ExactBody predict_body(const Body& body, int substeps) {
  ExactBody exact{ExactVector::of(body.pose.centre), ExactVector::of(body.pose.rotation.vector),
                  body.pose.rotation.scalar, ExactVector::of(body.twist.velocity),
                  ExactVector::of(body.twist.spin)};
  for (int done = 0; done < substeps; ++done) {
    substep(ExactVector::of(body.box.half_size), body.box.mass, exact);
  }
  return exact;
}

}  // namespace kernelcraft
