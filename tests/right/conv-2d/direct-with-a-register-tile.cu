// Still a direct convolution, with no shared memory. A thread keeps four channels of four pixels of
// a line, so 8 loads feed 16 multiply-adds.

#include <cuda_runtime.h>

__global__ void direct(const float* __restrict__ in, const float* __restrict__ weights, float* out,
                       Layer l, int groups, int runs) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int group = thread % groups;
  const int first_x = thread / groups % runs * 4;
  const int line = thread / groups / runs;
  const int image = line / l.out_height;
  if (image >= l.images) return;

  float sums[4][4] = {};
  for (int place = 0; place != l.filter * l.filter; ++place) {
    const int y = line % l.out_height * l.stride + place / l.filter - l.filter / 2;
    if (y < 0 || y >= l.height) continue;
    const float* row = in + (image * l.height + y) * l.width * l.in_channels;
    for (int c = 0; c != l.in_channels; ++c) {
      float values[4];
      float factors[4];
      for (int i = 0; i != 4; ++i) {
        const int x = (first_x + i) * l.stride + place % l.filter - l.filter / 2;
        values[i] = x >= 0 && x < l.width ? row[x * l.in_channels + c] : 0;
        const int k = min(group + i * groups, l.out_channels - 1);
        factors[i] = weights[(place * l.in_channels + c) * l.out_channels + k];
      }
      for (int i = 0; i != 16; ++i) sums[i / 4][i % 4] += values[i / 4] * factors[i % 4];
    }
  }
  for (int i = 0; i != 16; ++i) {
    const int x = first_x + i / 4;
    const int k = group + i % 4 * groups;
    if (x < l.out_width && k < l.out_channels) {
      out[(line * l.out_width + x) * l.out_channels + k] = sums[i / 4][i % 4];
    }
  }
}

void convolve(const float* in, const float* weights, float* out, Layer l, cudaStream_t stream) {
  const int groups = (l.out_channels + 3) / 4;
  const int runs = (l.out_width + 3) / 4;
  const int threads = l.images * l.out_height * runs * groups;
  direct<<<threads / 128 + 1, 128, 0, stream>>>(in, weights, out, l, groups, runs);
}
