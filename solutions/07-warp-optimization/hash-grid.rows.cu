// hash-grid: sorted copies of the grains, and a row of three cells in one loop. The contact law is
// still the supplied one.

#include <cuda_runtime.h>

constexpr int kThreads = 256;

// The only scattered reads: one for each grain, and not one for each pair.
__global__ void reorder(const int* ids, const float3* positions, const float3* velocities,
                        float4* sorted_positions, float4* sorted_velocities, int n) {
  const int slot = blockIdx.x * blockDim.x + threadIdx.x;
  if (slot >= n) return;
  const int id = ids[slot];
  sorted_positions[slot] = padded(positions[id]);
  sorted_velocities[slot] = padded(velocities[id]);
}

__global__ void forces_kernel(HashGrid grid, const float4* sorted_positions,
                              const float4* sorted_velocities, float3* forces, int n) {
  const int slot = blockIdx.x * blockDim.x + threadIdx.x;
  if (slot >= n) return;
  const float3 position = xyz(sorted_positions[slot]);
  const float3 velocity = xyz(sorted_velocities[slot]);

  float3 force = ground_force(position, velocity);
  const int3 home = grid.cell_of(position);
  // A row that crosses the wrap is not one run, so its cells are taken singly.
  const bool wraps = grid.index_of(home.x - 1, 0, 0) > grid.index_of(home.x + 1, 0, 0);
  const int cells_in_run = wraps ? 1 : 3;
  for (int z = home.z - 1; z <= home.z + 1; ++z) {
    for (int y = home.y - 1; y <= home.y + 1; ++y) {
      for (int x = home.x - 1; x <= home.x + 1; x += cells_in_run) {
        const int cell = grid.index_of(x, y, z);
        const int end = grid.starts[cell + cells_in_run];
        for (int other = grid.starts[cell]; other < end; ++other) {
          const float3 offset = position - xyz(sorted_positions[other]);
          if (other != slot && touches(offset)) {
            force += pair_force(offset, velocity - xyz(sorted_velocities[other]));
          }
        }
      }
    }
  }
  forces[grid.ids[slot]] = force;  // back in the caller's order
}

void grain_forces(const float3* positions, const float3* velocities, float3* forces, int n,
                  HashGrid grid, void* scratch, cudaStream_t stream) {
  if (n == 0) return;

  float4* sorted_positions = static_cast<float4*>(scratch);
  float4* sorted_velocities = sorted_positions + n;
  const int blocks = (n + kThreads - 1) / kThreads;
  build_grid(grid, positions, n, kReach, stream);
  reorder<<<blocks, kThreads, 0, stream>>>(grid.ids, positions, velocities, sorted_positions,
                                           sorted_velocities, n);
  forces_kernel<<<blocks, kThreads, 0, stream>>>(grid, sorted_positions, sorted_velocities, forces,
                                                 n);
}
