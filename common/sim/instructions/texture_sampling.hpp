// The arithmetic of a texture unit: which texels a coordinate names, and how they are blended.
#pragma once

#include "sim/memory/texture.hpp"

namespace sim {

constexpr i64 kBorder = -1;
constexpr u32 kWholeWeight = 256;

/// The two texels along one axis that a coordinate lies between.
struct Neighbours {
  std::array<i64, 2> index{};  ///< Or kBorder.
  u32 weight = 0;              ///< Of the second, out of kWholeWeight.
};

/// `size` is that of the level.
Neighbours neighbours_of(const Texture& texture, Dim3 size, u32 axis, double coordinate,
                         bool blends);

/// Where a direction from the centre meets the cube.
struct CubePoint {
  u32 face;
  double x, y;  ///< From 0 to 1.
};

CubePoint cube_point(double x, double y, double z);

/// The two levels of a mipmapped array that a level of detail lies between.
Neighbours levels_around(const Texture& texture, double detail);

/// Bit `axis` of a corner's number chooses between that axis's neighbours.
using Weights = std::array<u32, 8>;
/// They add up to `total`, which is their level's share.
Weights corner_weights(const std::array<Neighbours, 3>& around, u32 total);

// Channels as the numbers that are blended. Integers that are read as fractions get 16 bits.
double channel_value(const Texture& texture, u64 bits);
double border_value(const Texture& texture, u32 channel);

/// The texture decides what a result's bits mean, whatever type the instruction names. A blend has
/// only the precision of the texels.
u64 fetched_bits(const Texture& texture, double value, bool is_blend);

}  // namespace sim
