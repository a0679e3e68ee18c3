// stencil-3d: a block walks along z. The current plane is in shared memory, with a halo, and each
// thread keeps the cells before and behind its own in registers.

#include <cuda_runtime.h>

constexpr int kRadius = 2;
constexpr int kTileX = 32;
constexpr int kTileY = 16;
constexpr int kPlanes = 32;  // for each block

__device__ float cell_or_zero(const float* in, Volume volume, int x, int y, int z) {
  const bool is_inside =
      x >= 0 && x < volume.nx && y >= 0 && y < volume.ny && z >= 0 && z < volume.nz;
  return is_inside ? in[(z * volume.ny + y) * volume.nx + x] : 0.0f;
}

__global__ void stencil_kernel(const float* in, float* out, Volume volume, Weights weights) {
  __shared__ float tile[kTileY + 2 * kRadius][kTileX + 2 * kRadius];

  const int x = blockIdx.x * kTileX + threadIdx.x;
  const int y = blockIdx.y * kTileY + threadIdx.y;
  const int first_z = blockIdx.z * kPlanes;
  const int end_z = min(first_z + kPlanes, volume.nz);
  const int col = threadIdx.x + kRadius;  // this thread's place in the tile
  const int row = threadIdx.y + kRadius;

  // In plane z, column[i] is the cell at z - kRadius + i. It starts one plane short of that.
  float column[2 * kRadius + 1];
  for (int i = 1; i <= 2 * kRadius; ++i) {
    column[i] = cell_or_zero(in, volume, x, y, first_z - 1 - kRadius + i);
  }

  for (int z = first_z; z < end_z; ++z) {
    for (int i = 0; i < 2 * kRadius; ++i) column[i] = column[i + 1];
    column[2 * kRadius] = cell_or_zero(in, volume, x, y, z + kRadius);

    // The inside of the tile comes from registers. The first two rows and columns of threads fetch
    // the halo on both sides. No cell needs the halo's corners.
    tile[row][col] = column[kRadius];
    if (threadIdx.y < kRadius) {
      tile[row - kRadius][col] = cell_or_zero(in, volume, x, y - kRadius, z);
      tile[row + kTileY][col] = cell_or_zero(in, volume, x, y + kTileY, z);
    }
    if (threadIdx.x < kRadius) {
      tile[row][col - kRadius] = cell_or_zero(in, volume, x - kRadius, y, z);
      tile[row][col + kTileX] = cell_or_zero(in, volume, x + kTileX, y, z);
    }
    __syncthreads();

    const auto six_at = [&](int d) {
      return tile[row][col - d] + tile[row][col + d] + tile[row - d][col] + tile[row + d][col] +
             column[kRadius - d] + column[kRadius + d];
    };
    if (x < volume.nx && y < volume.ny) {
      out[(z * volume.ny + y) * volume.nx + x] =
          weights.centre * column[kRadius] + weights.near * six_at(1) + weights.far * six_at(2);
    }
    __syncthreads();  // nobody overwrites a plane that another thread is still reading
  }
}

void apply_stencil(const float* in, float* out, Volume volume, Weights weights,
                   cudaStream_t stream) {
  if (volume.nx == 0 || volume.ny == 0 || volume.nz == 0) return;

  const dim3 grid((volume.nx + kTileX - 1) / kTileX, (volume.ny + kTileY - 1) / kTileY,
                  (volume.nz + kPlanes - 1) / kPlanes);
  stencil_kernel<<<grid, dim3(kTileX, kTileY), 0, stream>>>(in, out, volume, weights);
}
