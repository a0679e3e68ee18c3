#pragma once

#include <texture_types.h>

#include <vector>

#include "ptx/types.hpp"

namespace sim {

constexpr u32 kCubeFaces = 6;

/// Texels in global memory. A CUDA array is an allocation whose rows have no padding.
struct Texels {
  u32 texel_bytes() const { return channels * channel.bytes; }
  u64 address_of(u64 x, u64 y, u64 z) const {
    return address + (z * size.y + y) * row_pitch + x * texel_bytes();
  }

  u64 address = 0;
  Dim3 size;  ///< Layers lie along z, and so do the faces of each cubemap.
  u64 row_pitch = 0;
  u32 dimensions = 1;  ///< Not counting layers.
  bool layered = false;
  bool is_cubemap = false;
  Type channel;
  u32 channels = 1;
};

/// A texture or surface object.
struct Texture {
  enum class Kind : u8 { Sampled, Linear, Surface };

  Kind kind;
  Texels texels;
  cudaTextureDesc sampling;
  cudaResourceDesc resource = {};
  std::vector<Texels> smaller_levels = {};  ///< Of a mipmapped array.
};

}  // namespace sim
