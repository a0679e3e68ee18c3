#include "grain_problem.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "grain_law.hpp"

namespace kernelcraft {

const std::vector<WarpRecord>& warp_records() {
  static const std::vector<WarpRecord> records{
#include "warp_dem.inc"
  };
  return records;
}

std::vector<Grain> warp_patch() { return made_from(warp_records(), &WarpRecord::before); }

std::vector<Grain> unusual_patch() {
  std::vector<Grain> patch{{{0, 1, -1}, {}}, {{0.0005F, 1, -1}, {}}, {{1, -0.3F, 0}, {}}};
  // However an answer rounds a distance, one of these gaps is likely to come out as exactly 0.
  float z = 0;
  for (const float x :
       {std::nextafter(kDiameter, 0.0F), kDiameter, std::nextafter(kDiameter, 1.0F)}) {
    patch.insert(patch.end(), {{{0, 1, z}, {}}, {{x, 1, z}, {}}});
    ++z;
  }
  return patch;
}

Fault cause_of_nan(float3 found) {
  if (!std::isnan(found.x) || Output<float>::is_poison(found.x)) return std::nullopt;
  return "Does a grain meet itself, at a distance of 0? Do you divide by a speed of sliding that "
         "is 0? Or is scratch read before it is written?";
}

GrainProblem::GrainProblem(const Scene& scene, int3 grid_size, std::vector<Grain> patch)
    : Problem(fmt::format("{}, on a grid of {} x {} x {}", scene.description(), grid_size.x,
                          grid_size.y, grid_size.z)),
      patch_(patch.empty() ? draw_patch(scene, draw_) : std::move(patch)),
      placements_(draw_placements(scene, draw_)),
      positions_(
          made_from(placements_,
                    [&](const Placement& at) { return patch_[at.original].position + at.shift; }),
          grain_count()),
      velocities_(
          made_from(placements_, [&](const Placement& at) { return patch_[at.original].velocity; }),
          grain_count()),
      size_only_{grid_size, nullptr, nullptr, nullptr, 0},
      starts_(*this, "grid.starts", static_cast<std::size_t>(size_only_.cell_count()) + 1),
      ids_(*this, "grid.ids", grain_count()),
      workspace_(*this, "grid.workspace", grain_count() + size_only_.scan_tiles()) {}

void GrainProblem::deal(Chosen<float3>& positions, Chosen<float3>& velocities) {
  phase_ = random_number() % std::max<std::size_t>(grain_count(), 1);
  positions_.fill(positions, phase_);
  velocities_.fill(velocities, phase_);
}

}  // namespace kernelcraft
