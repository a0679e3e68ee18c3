// stencil-3d: a weighted sum of each cell and its twelve neighbours. This is right, but slow.

#include <cuda_runtime.h>

constexpr int kTileX = 32;
constexpr int kTileY = 8;

__device__ float cell_or_zero(const float* in, Volume volume, int x, int y, int z) {
  const bool is_inside =
      x >= 0 && x < volume.nx && y >= 0 && y < volume.ny && z >= 0 && z < volume.nz;
  return is_inside ? in[(z * volume.ny + y) * volume.nx + x] : 0.0f;
}

__global__ void stencil_kernel(const float* in, float* out, Volume volume, Weights weights) {
  // TODO: every cell is loaded 13 times. Let a thread walk along z with its column in registers,
  // and take the neighbours in x and y from a shared tile with a halo. (About 40 lines, in place of
  // these. The grid changes too.)
  const int x = blockIdx.x * kTileX + threadIdx.x;
  const int y = blockIdx.y * kTileY + threadIdx.y;
  const int z = blockIdx.z;
  if (x >= volume.nx || y >= volume.ny) return;

  const auto at = [&](int dx, int dy, int dz) {
    return cell_or_zero(in, volume, x + dx, y + dy, z + dz);
  };
  const auto six_at = [&](int d) {
    return at(-d, 0, 0) + at(d, 0, 0) + at(0, -d, 0) + at(0, d, 0) + at(0, 0, -d) + at(0, 0, d);
  };
  out[(z * volume.ny + y) * volume.nx + x] =
      weights.centre * at(0, 0, 0) + weights.near * six_at(1) + weights.far * six_at(2);
}

void apply_stencil(const float* in, float* out, Volume volume, Weights weights,
                   cudaStream_t stream) {
  if (volume.nx == 0 || volume.ny == 0 || volume.nz == 0) return;

  const dim3 grid((volume.nx + kTileX - 1) / kTileX, (volume.ny + kTileY - 1) / kTileY, volume.nz);
  stencil_kernel<<<grid, dim3(kTileX, kTileY), 0, stream>>>(in, out, volume, weights);
}
