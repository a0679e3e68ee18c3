// conv-2d: a convolution layer, with a thread for each output. This is right, but slow.

#include <cuda_runtime.h>

constexpr int kThreads = 256;

// TODO: two loads for each multiply-add, as in the starter of sgemm. Treat the layer as a product
// of matrices, with shared and register tiles, and work out each element of the first matrix as you
// load it. (About 75 lines, of which most are your sgemm.)
__global__ void convolve_kernel(const float* in, const float* weights, float* out, Layer layer,
                                int outputs) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= outputs) return;
  const int channel = i % layer.out_channels;
  const int pixel = i / layer.out_channels;
  const int left = pixel % layer.out_width * layer.stride - layer.filter / 2;
  const int top = pixel / layer.out_width % layer.out_height * layer.stride - layer.filter / 2;
  const int image = pixel / layer.out_width / layer.out_height;

  float sum = 0;
  for (int dy = 0; dy < layer.filter; ++dy) {
    for (int dx = 0; dx < layer.filter; ++dx) {
      const int y = top + dy;
      const int x = left + dx;
      if (y < 0 || y >= layer.height || x < 0 || x >= layer.width) continue;
      const float* values = in + ((image * layer.height + y) * layer.width + x) * layer.in_channels;
      const float* tap =
          weights + (dy * layer.filter + dx) * layer.in_channels * layer.out_channels;
      for (int c = 0; c < layer.in_channels; ++c) {
        sum += values[c] * tap[c * layer.out_channels + channel];
      }
    }
  }
  out[i] = sum;
}

void convolve(const float* in, const float* weights, float* out, Layer layer, cudaStream_t stream) {
  if (layer.images == 0) return;

  const int outputs = layer.images * layer.out_height * layer.out_width * layer.out_channels;
  const int blocks = (outputs + kThreads - 1) / kThreads;
  convolve_kernel<<<blocks, kThreads, 0, stream>>>(in, weights, out, layer, outputs);
}
