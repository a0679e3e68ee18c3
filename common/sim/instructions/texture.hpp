// What the instructions for textures and for surfaces have in common.
#pragma once

#include "sim/decode/decoder.hpp"
#include "sim/machine/warp.hpp"
#include "sim/memory/texture.hpp"

namespace sim {

/// A layer's number comes before the coordinates.
struct Geometry {
  u32 dimensions;
  bool layered;
  bool is_cube = false;  ///< Its three coordinates are a direction.
};

Geometry take_geometry(Decoder& decoder);
/// Binds the object and its coordinates as the first inputs.
void bind_coordinates(Decoder& decoder, Geometry geometry, Type type);

/// The object that the first of `rest` names, and the lanes that name it too. Takes them out of
/// `rest`. Throws KernelAborted if there is no such object.
std::pair<const Texture&, LaneMask> next_texture(Warp& warp, LaneMask& rest, bool is_surface);

}  // namespace sim
