#pragma once

#include <cuda_runtime_api.h>

// The arrays of a layer, with the last index moving fastest:
//   in       [images][height][width][in_channels]
//   weights  [filter][filter][in_channels][out_channels]
//   out      [images][out_height][out_width][out_channels]
struct Layer {
  int images;
  int height, width;
  int out_height, out_width;  // height and width over stride, rounded up
  int in_channels, out_channels;
  int filter;  // the side of the window: 1, 3, 5 or 7
  int stride;  // 1 or 2
};

// The window of output pixel (y, x) is centred on input pixel (y * stride, x * stride). Pixels
// outside the image count as 0.
void convolve(const float* in, const float* weights, float* out, Layer layer, cudaStream_t stream);
