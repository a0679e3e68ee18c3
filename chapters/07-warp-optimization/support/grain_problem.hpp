#pragma once

// What the tests of hash-grid and granular-sim share.

#include <algorithm>
#include <vector>

#include "cycled.hpp"
#include "float3_math.hpp"
#include "grain_scenes.hpp"
#include "harness/fault.hpp"
#include "harness/output.hpp"
#include "harness/problem.hpp"
#include "hash_grid.hpp"

namespace kernelcraft {

// What Warp's own kernels made of one grain. record_warp_dem.py writes these down.
struct WarpRecord {
  Grain before;
  float3 force;
  Grain after;
};

const std::vector<WarpRecord>& warp_records();

// The grains of the records, in their order. A test's scene for them has one copy.
std::vector<Grain> warp_patch();

// What no drawn scene has: grains that nearly coincide, grains at rest that just touch, and one
// deep in the ground. It is good for one substep.
std::vector<Grain> unusual_patch();

// What to tell an answer that computed `found`, if that is a NaN. Otherwise nothing.
Fault cause_of_nan(float3 found);

// A scene's grains, in an order that changes with every call, and a grid to search them with.
class GrainProblem : public Problem {
 protected:
  // Without a `patch`, one is drawn.
  GrainProblem(const Scene& scene, int3 grid_size, std::vector<Grain> patch);

  // For prepare().
  void deal(Chosen<float3>& positions, Chosen<float3>& velocities);

  std::size_t grain_count() const { return placements_.size(); }
  const std::vector<Grain>& patch() const { return patch_; }
  const Placement& placement_of(std::size_t grain) const {
    return placements_[(grain + phase_) % placements_.size()];
  }

  HashGrid unbuilt_grid() const {
    return {size_only_.size, starts_.data(), ids_.data(), workspace_.data(), 0};
  }

 private:
  Draw draw_{random_number()};
  std::vector<Grain> patch_;
  std::vector<Placement> placements_;
  Cycled<float3> positions_;
  Cycled<float3> velocities_;
  std::size_t phase_ = 0;

  HashGrid size_only_;
  Output<int> starts_;
  Output<int> ids_;
  Output<int> workspace_;
};

}  // namespace kernelcraft
