#pragma once

// Counts CUDA arrays, texture objects and executable graphs, as RuntimeWatch does allocations: by
// defining the runtime's functions that make and destroy them, and passing each call on.

namespace kernelcraft {

struct LiveHandles {
  int arrays = 0;
  int textures = 0;
  int executable_graphs = 0;
};

// How many this process has made and not destroyed.
LiveHandles live_handles();

}  // namespace kernelcraft
