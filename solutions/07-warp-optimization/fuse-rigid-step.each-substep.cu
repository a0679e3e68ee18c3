// fuse-rigid-step: the three stages are one kernel, but each substep loads and stores the boxes.

#include <cuda_runtime.h>

constexpr int kThreads = 256;

__device__ Wrench air_wrench(float3 velocity) {
  return {-kAirDrag * sqrtf(dot(velocity, velocity)) * velocity, {0, 0, 0}};
}

__device__ void add_ground(Box box, Pose pose, Twist twist, Wrench& wrench) {
  const float3 h = box.half_size;
  for (int corner = 0; corner < 8; ++corner) {
    const float3 own{corner & 1 ? h.x : -h.x, corner & 2 ? h.y : -h.y, corner & 4 ? h.z : -h.z};
    const float3 arm = rotate(pose.rotation, own);
    const float depth = -(pose.centre.y + arm.y);
    if (depth <= 0) continue;
    const float3 force = corner_force(depth, twist.velocity + cross(twist.spin, arm));
    wrench.force += force;
    wrench.torque += cross(arm, force);
  }
}

__device__ void integrate(Box box, Wrench wrench, Pose& pose, Twist& twist) {
  twist.velocity += kSubstep * (1 / box.mass * wrench.force + float3{0, kGravity, 0});
  pose.centre += kSubstep * twist.velocity;
  const float3 spin = next_spin(box, pose.rotation, twist.spin, wrench.torque);
  pose.rotation = next_rotation(pose.rotation, spin);
  twist.spin = (1 - kSpinDamping * kSubstep) * spin;
}

__global__ void step_kernel(const Box* boxes, Pose* poses, Twist* twists, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const Box box = boxes[i];
  Pose pose = poses[i];
  Twist twist = twists[i];
  Wrench wrench = air_wrench(twist.velocity);
  add_ground(box, pose, twist, wrench);
  integrate(box, wrench, pose, twist);
  poses[i] = pose;
  twists[i] = twist;
}

void step_boxes(const Box* boxes, Pose* poses, Twist* twists, Wrench*, int n, int substeps,
                cudaStream_t stream) {
  if (n == 0) return;

  const int blocks = (n + kThreads - 1) / kThreads;
  for (int done = 0; done < substeps; ++done) {
    step_kernel<<<blocks, kThreads, 0, stream>>>(boxes, poses, twists, n);
  }
}
