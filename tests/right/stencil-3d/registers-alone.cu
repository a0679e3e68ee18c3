// No shared memory. A thread walks along z with its column in registers, and leaves the neighbours
// in x and y to the L1 cache.

#include <cuda_runtime.h>

constexpr int kRun = 16;

__global__ void walk(const float* __restrict__ in, float* __restrict__ out, Volume v, Weights w) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= v.nx || y >= v.ny) return;
  const int plane = v.nx * v.ny;
  const int start = blockIdx.z * kRun;
  const auto along_z = [&](int z) {
    return z >= 0 && z < v.nz ? in[z * plane + y * v.nx + x] : 0.0f;
  };

  float back2 = along_z(start - 2);
  float back1 = along_z(start - 1);
  float here = along_z(start);
  float ahead1 = along_z(start + 1);
  for (int z = start; z < min(start + kRun, v.nz); ++z) {
    const float ahead2 = along_z(z + 2);
    const int i = z * plane + y * v.nx + x;
    float sum = w.far * back2 + w.near * back1 + w.centre * here + w.near * ahead1 + w.far * ahead2;
    for (int d = 1; d <= 2; ++d) {
      const float weight = d == 1 ? w.near : w.far;
      if (x >= d) sum += weight * in[i - d];
      if (x + d < v.nx) sum += weight * in[i + d];
      if (y >= d) sum += weight * in[i - d * v.nx];
      if (y + d < v.ny) sum += weight * in[i + d * v.nx];
    }
    out[i] = sum;
    back2 = back1;
    back1 = here;
    here = ahead1;
    ahead1 = ahead2;
  }
}

void apply_stencil(const float* in, float* out, Volume v, Weights w, cudaStream_t stream) {
  const dim3 grid((v.nx + 63) / 64, (v.ny + 3) / 4, (v.nz + kRun - 1) / kRun);
  if (grid.x * grid.y * grid.z != 0) walk<<<grid, dim3(64, 4), 0, stream>>>(in, out, v, w);
}
