// stencil-3d, tuned. Three ideas on top of the plain solution:
//
// 1. A thread computes four cells along x in each of two rows, and moves them as float4.
// 2. Asynchronous copies bring the next planes, halo and all, while this one is used.
// 3. The registers hold unfinished sums in place of inputs. Each plane adds its share to the five
//    planes of the output that it touches, and is then never needed again.

#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

#include <algorithm>

constexpr int kWarps = 8;
constexpr int kOwnRows = 2;        // for each thread
constexpr int kStages = 3;         // planes in shared memory
constexpr int kBlocksPerSm = 2;    // to fill the GPU with more, it would have to cut z more often
constexpr int kFewestPlanes = 16;  // for each block, which reads 2 * kRadius more than it writes

constexpr int kRadius = 2;
constexpr int kThreads = 32 * kWarps;
constexpr int kTileX = 32 * 4;
constexpr int kTileY = kWarps * kOwnRows;
constexpr int kRows = kTileY + 2 * kRadius;

// A warp's copy is fastest if it starts at a multiple of 128 bytes, in both memories. So there are
// 32 floats between two rows of the tile, and they hold the halos of both.
constexpr int kMargin = 32;
constexpr int kCols = kMargin + kTileX;

struct alignas(128) Plane {
  float cells[kRows * kCols];

  template <class Vector>
  __device__ Vector at(int row, int col) const {
    return *reinterpret_cast<const Vector*>(&cells[row * kCols + col]);
  }
};

__device__ float4 operator+(float4 a, float4 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}

__device__ float4 operator*(float a, float4 b) { return {a * b.x, a * b.y, a * b.z, a * b.w}; }

// What four cells get from their own plane: nine of their thirteen terms.
__device__ float4 sum_in_plane(const Plane& plane, int row, int col, float4 own, Weights weights) {
  const auto left = plane.at<float2>(row, col - 2);
  const auto right = plane.at<float2>(row, col + 4);
  const float4 near = float4{left.y, own.x, own.y, own.z} + float4{own.y, own.z, own.w, right.x} +
                      plane.at<float4>(row - 1, col) + plane.at<float4>(row + 1, col);
  const float4 far = float4{left.x, left.y, own.x, own.y} + float4{own.z, own.w, right.x, right.y} +
                     plane.at<float4>(row - 2, col) + plane.at<float4>(row + 2, col);
  return weights.centre * own + weights.near * near + weights.far * far;
}

// A plane is copied in pieces of four cells. The whole rows come first, and then the pieces to the
// left and right of them. This gives a piece's first cell, relative to the tile's corner.
constexpr int kRowPieces = kTileX / 4;
constexpr int kPieces = kRows * kRowPieces + 2 * kTileY;

__device__ int2 corner_of(int piece) {
  if (piece < kRows * kRowPieces) return {piece % kRowPieces * 4, piece / kRowPieces - kRadius};
  const int side_piece = piece - kRows * kRowPieces;
  return {side_piece % 2 == 0 ? -4 : kTileX, side_piece / 2};
}

// kWidth floats move at once: 4 if nx is a multiple of 4, so that all rows are aligned, or else 1.
template <int kWidth>
__device__ void store_four(float* to, float4 four, int cells_left) {
  if constexpr (kWidth == 4) {
    __stcs(reinterpret_cast<float4*>(to), four);  // the cache is better spent on halos
  } else {
    const float values[] = {four.x, four.y, four.z, four.w};
    for (int i = 0; i < 4; ++i) {
      if (i < cells_left) to[i] = values[i];
    }
  }
}

template <int kWidth>
__global__ void __launch_bounds__(kThreads, kBlocksPerSm)
    stencil_kernel(const float* in, float* out, Volume volume, Weights weights, int planes) {
  __shared__ Plane stages[kStages];

  const int left = blockIdx.x * kTileX;
  const int top = blockIdx.y * kTileY;
  const int first_z = blockIdx.z * planes;
  const int end_z = min(first_z + planes, volume.nz);
  const int first_read = max(first_z - kRadius, 0);
  const int end_read = min(end_z + kRadius, volume.nz);
  const int plane_cells = volume.nx * volume.ny;

  // A thread copies the same pieces of every plane. Cells outside the volume are set to 0 once.
  constexpr int kCopies = (kPieces + kThreads - 1) / kThreads;
  int sources[kCopies];
  int places[kCopies];
  int cells_inside[kCopies] = {};
#pragma unroll
  for (int copy = 0; copy < kCopies; ++copy) {
    const int piece = copy * kThreads + threadIdx.x;
    const int2 corner = corner_of(piece);
    const int x = left + corner.x;
    const int y = top + corner.y;
    sources[copy] = y * volume.nx + x;
    places[copy] = (kRadius + corner.y) * kCols + kMargin + corner.x;
    if (piece >= kPieces) continue;
    if (x >= 0 && y >= 0 && y < volume.ny) cells_inside[copy] = max(volume.nx - x, 0);
    for (int i = cells_inside[copy]; i < 4; ++i) {
      for (Plane& stage : stages) stage.cells[places[copy] + i] = 0;
    }
  }
  // It commits even when there is nothing left to copy, so that every wait counts alike.
  const auto fetch = [&](int z) {
#pragma unroll
    for (int copy = 0; copy < kCopies; ++copy) {
#pragma unroll
      for (int i = 0; i < 4; i += kWidth) {
        if (z >= end_read || i >= cells_inside[copy]) continue;
        __pipeline_memcpy_async(&stages[z % kStages].cells[places[copy] + i],
                                in + (z * plane_cells + sources[copy] + i), kWidth * sizeof(float));
      }
    }
    __pipeline_commit();
  };
  for (int ahead = 0; ahead < kStages - 1; ++ahead) fetch(first_read + ahead);

  const int own_x = threadIdx.x % 32 * 4;  // inside the tile
  const int own_y = threadIdx.x / 32 * kOwnRows;
  float4 sums[kOwnRows][2 * kRadius] = {};  // so far, for the planes from z - 2 to z + 1

  for (int z = first_read; z < end_z + kRadius; ++z) {
    // After the barrier, plane z is complete, and nobody reads plane z - 1 any more.
    __pipeline_wait_prior(kStages - 2);
    __syncthreads();
    fetch(z + kStages - 1);

    const Plane& plane = stages[z % kStages];
#pragma unroll
    for (int r = 0; r < kOwnRows; ++r) {
      float4 own = {};
      float4 in_plane = {};
      if (z < end_read) {
        own = plane.at<float4>(own_y + r + kRadius, own_x + kMargin);
        in_plane = sum_in_plane(plane, own_y + r + kRadius, own_x + kMargin, own, weights);
      }
      const float4 finished = sums[r][0] + weights.far * own;
      sums[r][0] = sums[r][1] + weights.near * own;
      sums[r][1] = sums[r][2] + in_plane;
      sums[r][2] = sums[r][3] + weights.near * own;
      sums[r][3] = weights.far * own;

      const int x = left + own_x;
      const int y = top + own_y + r;
      if (z - kRadius >= first_z && x < volume.nx && y < volume.ny) {
        const int cell = (z - kRadius) * plane_cells + y * volume.nx + x;
        store_four<kWidth>(out + cell, finished, volume.nx - x);
      }
    }
  }
}

void apply_stencil(const float* in, float* out, Volume volume, Weights weights,
                   cudaStream_t stream) {
  if (volume.nx == 0 || volume.ny == 0 || volume.nz == 0) return;

  int device = 0;
  int sms = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device);

  // Every cut across z makes four planes be read twice, so cut only as often as fills the GPU.
  const int across = (volume.nx + kTileX - 1) / kTileX;
  const int down = (volume.ny + kTileY - 1) / kTileY;
  const int slabs = std::max(sms * kBlocksPerSm / (across * down), 1);
  const int planes = std::max((volume.nz + slabs - 1) / slabs, kFewestPlanes);
  const dim3 grid(across, down, (volume.nz + planes - 1) / planes);
  const auto kernel = volume.nx % 4 == 0 ? stencil_kernel<4> : stencil_kernel<1>;
  kernel<<<grid, kThreads, 0, stream>>>(in, out, volume, weights, planes);
}
