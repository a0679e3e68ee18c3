#include "grain_scenes.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numbers>

#include <fmt/format.h>

#include "base/error.hpp"
#include "grain_law.hpp"

namespace kernelcraft {
namespace {

using Kind = Scene::Kind;

// A patch is made of groups of consecutive grains, each of which can be drawn again by itself.
struct Groups {
  std::size_t size = 1;
  std::function<void(std::size_t number, std::span<Grain> group)> draw;
};

// On a lattice that floats below 32 can hold, so that every copy has the very same distances.
Grain grain_at(ExactVector position, ExactVector velocity) {
  const auto snap = [](double value) { return std::round(value * 0x1p19) * 0x1p-19; };
  return {ExactVector{snap(position.x), snap(position.y), snap(position.z)}.rounded(),
          velocity.rounded()};
}

// Sites of a cube that stands on the ground, stacked like oranges, with only a share of them taken.
// Where a cube would touch its copies, it is a tower.
std::vector<ExactVector> stacked_sites(int count, double spacing, double share, Draw& draw) {
  constexpr int kWidestSide = 22;
  int side = 2;
  int layers = 2;
  while (share * side * side * layers / 2 < count) side = std::min(++layers, kWidestSide);
  const double step = spacing / std::numbers::sqrt2;
  const double middle = (side - 1) / 2.0;
  std::vector<ExactVector> sites;
  for (int x = 0; x < side; ++x) {
    for (int y = 0; y < layers; ++y) {
      for (int z = (x + y) % 2; z < side; z += 2) {
        sites.push_back(ExactVector{x - middle, 1.0 * y, z - middle} * step);
      }
    }
  }
  std::ranges::shuffle(sites, draw.engine);
  sites.resize(count);
  return sites;
}

Groups block(const Scene& scene, Draw& draw) {
  const bool is_crowd = scene.kind == Kind::crowd;
  const std::vector<ExactVector> sites =
      stacked_sites(scene.patch_grains, is_crowd ? 0.12 : kDiameter, is_crowd ? 1 : 0.77, draw);
  return {1, [sites, &scene, &draw](std::size_t number, std::span<Grain> group) {
            const ExactVector site = sites[number];
            if (scene.kind == Kind::bed) {
              // Contacts soon damp random motion, but long waves last until the end of a call.
              const ExactVector wave{std::sin(3 * site.x + site.y), std::sin(3 * site.y + site.z),
                                     std::sin(3 * site.z + site.x)};
              // Friction must stay within the tolerance, which is tighter for a shorter call.
              const double vigour = std::min(1.0, scene.substeps / 32.0);
              group[0] = grain_at(site + draw.within(2e-4 * vigour),
                                  (wave * 0.6 + draw.within(0.1)) * vigour);
            } else {
              const double disorder = scene.kind == Kind::heap ? 0.03 : 0.005;
              group[0] = grain_at(site + draw.within(disorder), draw.within(2));
            }
          }};
}

// Groups stand about a metre apart, in layers of 6 by 6. The lowest layer is at the ground.
ExactVector group_origin(std::size_t number, Draw& draw) {
  const std::size_t row = number / 6 % 6;
  const std::size_t layer = number / 36;
  ExactVector origin = draw.within(0.13);
  if (layer == 0) origin.y = draw.between(0, 0.04);
  return origin + ExactVector{static_cast<double>(number % 6) - 2.5, static_cast<double>(layer),
                              static_cast<double>(row) - 2.5};
}

Groups clumps(const Scene& scene, Draw& draw) {
  const double speed = std::min(5.0, scene.most_travel / 2 / scene.substeps / kSubstep);
  return {8, [speed, &draw](std::size_t number, std::span<Grain> group) {
            const ExactVector origin = group_origin(number, draw);
            for (unsigned corner = 0; corner < group.size(); ++corner) {
              const ExactVector place{corner & 1 ? 0.5 : -0.5, corner & 2 ? 1.0 : 0.0,
                                      corner & 4 ? 0.5 : -0.5};
              group[corner] =
                  grain_at(origin + place * 0.21 + draw.within(0.015), draw.within(speed));
            }
          }};
}

Groups head_on(const Scene& scene, Draw& draw) {
  return {2, [&scene, &draw](std::size_t number, std::span<Grain> pair) {
            constexpr std::array<ExactVector, 3> kAxes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
            const ExactVector aim = kAxes.at(number % 3) + draw.within(0.1);
            const ExactVector way = aim * (1 / aim.length());
            const ExactVector middle = group_origin(number, draw) + ExactVector{0, 0.3, 0};
            // They come within reach just in time for the last substep.
            const double stride = 0.96 * scene.most_travel / scene.substeps;
            const double half = kReach / 2 + stride * (scene.substeps - 1 - draw.between(0.2, 0.8));
            pair[0] = grain_at(middle - way * half, way * (stride / kSubstep));
            pair[1] = grain_at(middle + way * half, way * (-stride / kSubstep));
          }};
}

std::vector<bool> unfit_grains(const Scene& scene, const std::vector<Grain>& patch) {
  std::vector<bool> unfit;
  if (scene.substeps == 0) {
    for (const auto& grain : predict_forces(patch, scene.extent())) {
      unfit.push_back(grain.is_doubtful);
    }
  } else {
    for (const auto& grain : predict_motion(patch, scene.substeps, scene.extent())) {
      unfit.push_back(grain.is_doubtful || grain.travel > 0.98 * scene.most_travel);
    }
  }
  return unfit;
}

bool is_block(const Scene& scene) {
  return scene.kind != Kind::clumps && scene.kind != Kind::head_on;
}

}  // namespace

std::string Scene::description() const {
  constexpr std::array kNames{"a heap", "a tight crowd", "a bed", "small clumps",
                              "pairs that fly head-on"};
  return fmt::format("n = {} in {}{}", grain_count(), kNames.at(static_cast<std::size_t>(kind)),
                     substeps == 0 ? "" : fmt::format(", substeps = {}", substeps));
}

std::vector<Grain> draw_patch(const Scene& scene, Draw& draw) {
  constexpr int kAttempts = 10;
  // A clump is often unfit, and is cheap to try again. A block that stays unfit has bad sites.
  const int repairs = is_block(scene) ? 10 : 1000;
  std::vector<Grain> patch(scene.patch_grains);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const Groups groups = is_block(scene)              ? block(scene, draw)
                          : scene.kind == Kind::clumps ? clumps(scene, draw)
                                                       : head_on(scene, draw);
    std::vector<bool> unfit(patch.size(), true);
    for (int repair = 0; repair < repairs; ++repair) {
      for (std::size_t i = 0; i < patch.size(); ++i) {
        if (!unfit[i]) continue;
        const std::size_t first = i - i % groups.size;
        const std::size_t count = std::min(groups.size, patch.size() - first);
        groups.draw(first / groups.size, std::span(patch).subspan(first, count));
        i = first + count - 1;
      }
      unfit = unfit_grains(scene, patch);
      if (std::ranges::count(unfit, true) == 0) return patch;
    }
  }
  throw CourseError(fmt::format("The test cannot keep {} clear of the contact law's edges.",
                                scene.description()));
}

std::vector<Placement> draw_placements(const Scene& scene, Draw& draw) {
  const float pitch = is_block(scene) ? 3.3125F : 6;
  const auto shift = [&](int copy) {
    return pitch * static_cast<float>(2 * copy + 1 - scene.copies_along) / 2;
  };
  std::vector<Placement> placements;
  placements.reserve(scene.grain_count());
  for (int x = 0; x < scene.copies_along; ++x) {
    for (int z = 0; z < scene.copies_along; ++z) {
      for (int i = 0; i < scene.patch_grains; ++i) {
        placements.push_back({static_cast<std::size_t>(i), {shift(x), 0, shift(z)}});
      }
    }
  }
  std::ranges::shuffle(placements, draw.engine);
  return placements;
}

}  // namespace kernelcraft
