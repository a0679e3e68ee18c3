// conv-2d: the tiled product of sgemm. Its first matrix has a row for each output pixel, which
// holds that pixel's window. It is never stored: each element is fetched from the image when it is
// needed.

#include <cuda_runtime.h>

constexpr int kSide = 16;            // a block is kSide x kSide threads
constexpr int kOwn = 4;              // a thread computes kOwn channels of kOwn pixels
constexpr int kTile = kSide * kOwn;  // so a block computes kTile of kTile
constexpr int kDepth = kSide;        // how many taps one step covers

// A row of the patch matrix: the window of one output pixel, by its top left corner.
struct Window {
  int image, top, left;
};

// A column of the patch matrix: one channel of one place in the window.
struct Tap {
  int dy, dx, channel;
};

__device__ Window window_of(int pixel, Layer layer) {
  const int line = pixel / layer.out_width;
  return {line / layer.out_height, line % layer.out_height * layer.stride - layer.filter / 2,
          pixel % layer.out_width * layer.stride - layer.filter / 2};
}

__device__ Tap tap_of(int depth, Layer layer) {
  const int place = depth / layer.in_channels;
  return {place / layer.filter, place % layer.filter, depth % layer.in_channels};
}

// Zeros outside the image, and outside the matrix, add nothing to a sum.
__device__ float patch_element(const float* in, Layer layer, Window window, Tap tap) {
  const int y = window.top + tap.dy;
  const int x = window.left + tap.dx;
  const bool is_in_matrix = window.image < layer.images && tap.dy < layer.filter;
  if (!is_in_matrix || y < 0 || y >= layer.height || x < 0 || x >= layer.width) return 0;
  return in[((window.image * layer.height + y) * layer.width + x) * layer.in_channels +
            tap.channel];
}

__global__ void convolve_kernel(const float* in, const float* weights, float* out, Layer layer) {
  __shared__ float patch_tile[kTile][kDepth];
  __shared__ float weight_tile[kDepth][kTile];

  const int pixels = layer.images * layer.out_height * layer.out_width;
  const int taps = layer.filter * layer.filter * layer.in_channels;
  // A thread's pixels lie kSide apart, and so do its channels.
  const int first_pixel = blockIdx.x * kTile + threadIdx.y;
  const int first_channel = blockIdx.y * kTile + threadIdx.x;

  // A thread loads the same rows at every step, so it pays for their divisions only once.
  Window windows[kOwn];
  for (int i = 0; i < kOwn; ++i) windows[i] = window_of(first_pixel + i * kSide, layer);

  float sums[kOwn][kOwn] = {};
  for (int start = 0; start < taps; start += kDepth) {
    // Neighbouring threads take neighbouring channels, which lie side by side in both arrays.
    const Tap tap = tap_of(start + threadIdx.x, layer);
    const int weight_row = start + threadIdx.y;
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
      patch_tile[threadIdx.y + i * kSide][threadIdx.x] = patch_element(in, layer, windows[i], tap);
      const int channel = first_channel + i * kSide;
      const bool is_inside = weight_row < taps && channel < layer.out_channels;
      weight_tile[threadIdx.y][threadIdx.x + i * kSide] =
          is_inside ? weights[weight_row * layer.out_channels + channel] : 0.0f;
    }
    __syncthreads();

    // From here on, nothing tells this kernel from sgemm.
#pragma unroll
    for (int depth = 0; depth < kDepth; ++depth) {
      float from_patches[kOwn];
      float from_weights[kOwn];
      for (int i = 0; i < kOwn; ++i) {
        from_patches[i] = patch_tile[threadIdx.y + i * kSide][depth];
        from_weights[i] = weight_tile[depth][threadIdx.x + i * kSide];
      }
      for (int i = 0; i < kOwn; ++i) {
        for (int j = 0; j < kOwn; ++j) sums[i][j] += from_patches[i] * from_weights[j];
      }
    }
    __syncthreads();
  }

  for (int i = 0; i < kOwn; ++i) {
    for (int j = 0; j < kOwn; ++j) {
      const int pixel = first_pixel + i * kSide;
      const int channel = first_channel + j * kSide;
      if (pixel < pixels && channel < layer.out_channels) {
        out[pixel * layer.out_channels + channel] = sums[i][j];
      }
    }
  }
}

void convolve(const float* in, const float* weights, float* out, Layer layer, cudaStream_t stream) {
  if (layer.images == 0) return;

  // The pixels go on x, because a grid's y ends at 65,535.
  const int pixels = layer.images * layer.out_height * layer.out_width;
  const dim3 grid((pixels + kTile - 1) / kTile, (layer.out_channels + kTile - 1) / kTile);
  convolve_kernel<<<grid, dim3(kSide, kSide), 0, stream>>>(in, weights, out, layer);
}
