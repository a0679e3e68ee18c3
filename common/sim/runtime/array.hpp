#pragma once

#include <driver_types.h>

#include "sim/memory/texture.hpp"

namespace sim {

/// A CUDA array, with what it was made from.
struct Array {
  Texels texels;
  cudaChannelFormatDesc format;
  cudaExtent extent;
  unsigned flags;
  /// A mipmapped array has the handle of its first level, which lists all levels here.
  std::vector<cudaArray_t> levels = {};
};

class Runtime;

/// The first level. Throws ApiError.
Array& mipmap_at(Runtime& runtime, cudaMipmappedArray_const_t handle);

/// Texels of this format, with no place or size yet. Throws ApiError or Unsupported.
Texels texels_with(const cudaChannelFormatDesc& format);

}  // namespace sim
