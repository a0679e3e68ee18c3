// granular-sim: the grains stay in order of cell for the whole call, and a substep is one kernel.
// The contact law is still the supplied one.

#include <cuda_runtime.h>

#include <utility>

constexpr int kThreads = 256;

// Grains in order of cell.
struct Sorted {
  float4* positions;
  float4* velocities;
};

__global__ void sort_in(const int* ids, const float3* positions, const float3* velocities,
                        Sorted sorted, int n) {
  const int slot = blockIdx.x * blockDim.x + threadIdx.x;
  if (slot >= n) return;
  const int id = ids[slot];
  sorted.positions[slot] = padded(positions[id]);
  sorted.velocities[slot] = padded(velocities[id]);
}

__global__ void sort_out(const int* ids, Sorted sorted, float3* positions, float3* velocities,
                         int n) {
  const int slot = blockIdx.x * blockDim.x + threadIdx.x;
  if (slot >= n) return;
  const int id = ids[slot];
  positions[id] = xyz(sorted.positions[slot]);
  velocities[id] = xyz(sorted.velocities[slot]);
}

// Calls `visit` with every slot of the 27 cells around a position, a row of three at a time.
template <class Visit>
__device__ void for_each_candidate(const HashGrid& grid, float3 position, const Visit& visit) {
  const int3 home = grid.cell_of(position);
  const bool wraps = grid.index_of(home.x - 1, 0, 0) > grid.index_of(home.x + 1, 0, 0);
  const int cells_in_run = wraps ? 1 : 3;
  for (int z = home.z - 1; z <= home.z + 1; ++z) {
    for (int y = home.y - 1; y <= home.y + 1; ++y) {
      for (int x = home.x - 1; x <= home.x + 1; x += cells_in_run) {
        const int cell = grid.index_of(x, y, z);
        const int end = grid.starts[cell + cells_in_run];
        for (int other = grid.starts[cell]; other < end; ++other) visit(other);
      }
    }
  }
}

// Other threads are still reading `now` when this one finishes, so it writes to `next`.
__global__ void substep(HashGrid grid, Sorted now, Sorted next, int n) {
  const int slot = blockIdx.x * blockDim.x + threadIdx.x;
  if (slot >= n) return;
  float3 position = xyz(now.positions[slot]);
  float3 velocity = xyz(now.velocities[slot]);

  float3 force = ground_force(position, velocity);
  for_each_candidate(grid, position, [&](int other) {
    const float3 offset = position - xyz(now.positions[other]);
    if (other != slot && touches(offset)) {
      force += pair_force(offset, velocity - xyz(now.velocities[other]));
    }
  });

  advance(position, velocity, force);
  next.positions[slot] = padded(position);
  next.velocities[slot] = padded(velocity);
}

void simulate_grains(float3* positions, float3* velocities, int n, int substeps, HashGrid grid,
                     void* scratch, cudaStream_t stream) {
  if (n == 0) return;

  float4* arrays = static_cast<float4*>(scratch);
  Sorted now{arrays, arrays + n};
  Sorted next{arrays + 2 * n, arrays + 3 * n};
  const int blocks = (n + kThreads - 1) / kThreads;

  // A grain searches around where it is now, for others that are filed under where they began.
  build_grid(grid, positions, n, kReach + kMostTravel, stream);
  sort_in<<<blocks, kThreads, 0, stream>>>(grid.ids, positions, velocities, now, n);
  for (int done = 0; done < substeps; ++done) {
    substep<<<blocks, kThreads, 0, stream>>>(grid, now, next, n);
    std::swap(now, next);
  }
  sort_out<<<blocks, kThreads, 0, stream>>>(grid.ids, now, positions, velocities, n);
}
