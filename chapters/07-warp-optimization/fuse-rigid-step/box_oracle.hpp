#pragma once

// Boxes to test on, and where they go: computed with rotation matrices, in double precision.

#include "../support/draw.hpp"
#include "rigid_body.hpp"

namespace kernelcraft {

struct Body {
  Box box;
  Pose pose;
  Twist twist;
};

struct ExactBody {
  ExactVector centre;
  ExactVector rotation_vector;
  double rotation_scalar = 0;
  ExactVector velocity;
  ExactVector spin;
};

// Its lowest corner is near the ground, and below it more often than not.
Body draw_body(Draw& draw);

// One that is at rest, or a plate so thin that more than four of its corners are below the ground.
Body draw_unusual_body(Draw& draw);

ExactBody predict_body(const Body& body, int substeps);

}  // namespace kernelcraft
