// Copies and fills of up to three dimensions.
#pragma once

#include "sim/runtime/runtime.hpp"

namespace sim {

struct Shape {
  u64 width;  ///< In bytes.
  u64 height = 1;
  u64 depth = 1;
};

/// Where the rows of a transfer lie.
struct Layout {
  u64 address;
  u64 row_pitch = 0;
  u64 slice_pitch = 0;
};

inline Shape shape_of(cudaExtent extent) { return {extent.width, extent.height, extent.depth}; }
/// `start.x` is in bytes.
Layout layout_of(cudaPitchedPtr pointer, cudaPos start = {});
/// The same in an array. Throws ApiError unless the array has all of `shape` from there on.
Layout layout_of(const Array& array, cudaPos start, Shape shape);

/// Shows the checkers that the running task reads or writes these bytes.
void announce(Device& device, Region& region, u64 address, u64 bytes, bool writes);

// These throw ApiError if the memory is not what the arguments say.
Work make_copy(Runtime& runtime, const cudaMemcpy3DParms* parameters, bool asynchronous);
Work make_copy(Device& device, Layout to, Layout from, Shape shape, cudaMemcpyKind kind,
               bool asynchronous);
/// `value` is repeated in elements of `element_bytes`.
Work make_fill(Device& device, Layout to, u32 value, u32 element_bytes, Shape shape);

}  // namespace sim
