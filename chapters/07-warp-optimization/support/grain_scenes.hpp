#pragma once

// Arrangements of grains to test on. None has a grain that the oracle finds doubtful.

#include <string>
#include <vector>

#include "draw.hpp"
#include "grain_oracle.hpp"

namespace kernelcraft {

// A scene is a square of copies of one patch, too far apart to touch. So an oracle that has
// computed the patch knows the answer for a million grains.
struct Scene {
  enum class Kind {
    heap,     // a disorderly block, with overlaps and gaps; for forces only
    crowd,    // a block squeezed until a grain has 80 others within 0.3; up to 2 substeps
    bed,      // a block of grains that stick together, with waves running through it
    clumps,   // groups of eight, in which contacts begin and end
    head_on,  // pairs that use up nearly all of `most_travel` before they meet
  };

  Kind kind = Kind::heap;
  int patch_grains = 0;  // at most 16,384 in a block, and 144 clumps or pairs
  int copies_along = 1;  // both x and z; at most 16 of a block, and 9 otherwise
  int substeps = 0;      // 0 if only the forces are wanted
  double most_travel = 0;

  int grain_count() const { return patch_grains * copies_along * copies_along; }
  // For the oracle. Beds are always given the wider range, whose tolerance covers their friction.
  double extent() const { return copies_along > 1 || kind == Kind::bed ? 32 : 4; }
  std::string description() const;
};

std::vector<Grain> draw_patch(const Scene& scene, Draw& draw);

// One grain of a scene: which of the patch's it copies, and how far that copy is moved.
struct Placement {
  std::size_t original = 0;
  float3 shift{};  // adding it to a position of the patch is exact
};

// All grains of the scene, in random order.
std::vector<Placement> draw_placements(const Scene& scene, Draw& draw);

}  // namespace kernelcraft
