#pragma once

#include <cuda_runtime_api.h>

// Cell (x, y, z) of a volume is element (z * ny + y) * nx + x of its array.
struct Volume {
  int nx, ny, nz;
};

struct Weights {
  float centre;  // of the cell itself
  float near;    // of each of the six cells that are one step away along an axis
  float far;     // of each of the six that are two steps away
};

// Sets each cell of `out` to the weighted sum of those 13 cells of `in`. Cells outside the volume
// count as 0.
void apply_stencil(const float* in, float* out, Volume volume, Weights weights,
                   cudaStream_t stream);
