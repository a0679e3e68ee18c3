// conv-2d, tuned. The product is that of the tuned sgemm: a large register tile, float4 everywhere,
// and double buffering. What is new is how little it costs to find the inputs. Where a step never
// straddles two places of the window, a thread follows one pointer along the channels, and looks at
// the image's edges only when it moves to the next place.

#include <cuda_runtime.h>

constexpr int kTilePixels = 128;  // for one block
constexpr int kTileChannels = 256;
constexpr int kDepth = 8;      // how many taps one step covers
constexpr int kOwnPixels = 8;  // for one thread
constexpr int kOwnChannels = 16;

// A warp's lanes form a grid of 4 x 8, and each lane owns squares of 4 x 4 outputs.
constexpr int kLaneRows = 4;
constexpr int kLaneCols = 8;
constexpr int kWarpsAcross = kTileChannels / (kLaneCols * kOwnChannels);
constexpr int kThreads = kTilePixels * kTileChannels / (kOwnPixels * kOwnChannels);
static_assert(kTilePixels * kDepth == 4 * kThreads, "each thread loads one float4 of the patches");

struct alignas(16) Tiles {
  float patches[kDepth][kTilePixels + 4];  // transposed; the padding spreads its stores over banks
  float weights[kDepth][kTileChannels];
};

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

// Where an element of the patch matrix is, or null if it is a zero.
__device__ const float* find_input(const float* in, Layer layer, Window window, Tap tap) {
  const int y = window.top + tap.dy;
  const int x = window.left + tap.dx;
  const bool is_in_matrix = window.image < layer.images && tap.dy < layer.filter;
  if (!is_in_matrix || y < 0 || y >= layer.height || x < 0 || x >= layer.width) return nullptr;
  return in + ((window.image * layer.height + y) * layer.width + x) * layer.in_channels +
         tap.channel;
}

// One thread's share of the tiles, on its way from global to shared memory.
//
// kVectors promises that in_channels is a multiple of kDepth, and out_channels of 4. Otherwise each
// element is found and guarded by itself.
template <bool kVectors>
struct Courier {
  static constexpr int kRowsApart = 4 * kThreads / kTileChannels;  // of weights, in one copy
  static constexpr int kWeightLoads = kDepth / kRowsApart;

  const float* in;
  const float* weights;
  Layer layer;

  int pixel = 4 * threadIdx.x / kDepth;  // these four are places inside the tiles
  int depth = 4 * threadIdx.x % kDepth;
  int weight_row = 4 * threadIdx.x / kTileChannels;
  int weight_col = 4 * threadIdx.x % kTileChannels;
  Window window = window_of(blockIdx.x * kTilePixels + pixel, layer);
  Tap tap = {0, 0, depth};
  const float* source = find_input(in, layer, window, tap);
  float4 held_patch = {};
  float4 held_weights[kWeightLoads] = {};

  __device__ void fetch_patch(int start) {
    if constexpr (kVectors) {
      held_patch = {};
      if (source != nullptr) {
        held_patch = __ldg(reinterpret_cast<const float4*>(source));
        source += kDepth;
      }
      tap.channel += kDepth;
      if (tap.channel < layer.in_channels) return;
      tap = tap.dx + 1 < layer.filter ? Tap{tap.dy, tap.dx + 1, depth} : Tap{tap.dy + 1, 0, depth};
      source = find_input(in, layer, window, tap);
    } else {
      const auto at = [&](int i) {
        const float* found = find_input(in, layer, window, tap_of(start + depth + i, layer));
        return found != nullptr ? *found : 0.0f;
      };
      held_patch = {at(0), at(1), at(2), at(3)};
    }
  }

  __device__ void fetch_weights(int start, int taps) {
    const int channel = blockIdx.y * kTileChannels + weight_col;
    for (int i = 0; i < kWeightLoads; ++i) {
      const int row = start + weight_row + i * kRowsApart;
      const float* first = weights + (row * layer.out_channels + channel);
      if constexpr (kVectors) {
        if (channel < layer.out_channels) held_weights[i] = *reinterpret_cast<const float4*>(first);
      } else {
        const auto at = [&](int j) {
          return row < taps && channel + j < layer.out_channels ? first[j] : 0.0f;
        };
        held_weights[i] = {at(0), at(1), at(2), at(3)};
      }
    }
  }

  __device__ void deliver(Tiles& to) const {
    const float values[] = {held_patch.x, held_patch.y, held_patch.z, held_patch.w};
    for (int i = 0; i < 4; ++i) to.patches[depth + i][pixel] = values[i];
    for (int i = 0; i < kWeightLoads; ++i) {
      *reinterpret_cast<float4*>(&to.weights[weight_row + i * kRowsApart][weight_col]) =
          held_weights[i];
    }
  }
};

// Reads a thread's values from one line of a tile: 4 of them, then on past the other lanes' 4s.
template <int kCount>
__device__ void read_own(float (&values)[kCount], const float* first, int lanes) {
  for (int i = 0; i < kCount; i += 4) {
    const float4 four = *reinterpret_cast<const float4*>(first + i * lanes);
    values[i] = four.x;
    values[i + 1] = four.y;
    values[i + 2] = four.z;
    values[i + 3] = four.w;
  }
}

template <bool kVectors>
__global__ void __launch_bounds__(kThreads, 1)
    convolve_kernel(const float* in, const float* weights, float* out, Layer layer) {
  __shared__ Tiles tiles[2];

  const int taps = layer.filter * layer.filter * layer.in_channels;
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int own_top = warp / kWarpsAcross * kLaneRows * kOwnPixels + lane / kLaneCols * 4;
  const int own_left = warp % kWarpsAcross * kLaneCols * kOwnChannels + lane % kLaneCols * 4;

  Courier<kVectors> courier{in, weights, layer};
  const auto fetch = [&](int start) {
    if (start >= taps) return;
    courier.fetch_weights(start, taps);
    courier.fetch_patch(start);
  };
  // Nothing needs the new loads until the next delivery, so a whole step runs while they travel.
  const auto deliver_and_fetch = [&](Tiles& to, int start) {
    courier.deliver(to);
    fetch(start);
    __syncthreads();
  };
  fetch(0);
  deliver_and_fetch(tiles[0], kDepth);

  // Two sets of registers too: one depth is read while the one before it is multiplied.
  float from_patches[2][kOwnPixels];
  float from_weights[2][kOwnChannels];
  const auto read_depth = [&](const Tiles& from, int depth) {
    read_own(from_patches[depth % 2], &from.patches[depth][own_top], kLaneRows);
    read_own(from_weights[depth % 2], &from.weights[depth][own_left], kLaneCols);
  };
  read_depth(tiles[0], 0);

  float sums[kOwnPixels][kOwnChannels] = {};
  int now = 0;
  for (int start = 0; start < taps; start += kDepth) {
#pragma unroll
    for (int depth = 0; depth < kDepth; ++depth) {
      if (depth == kDepth - 1) {
        now = 1 - now;  // that buffer was last read before the previous barrier
        deliver_and_fetch(tiles[now], start + 2 * kDepth);
      }
      read_depth(tiles[now], (depth + 1) % kDepth);
#pragma unroll
      for (int i = 0; i < kOwnPixels; ++i) {
        for (int j = 0; j < kOwnChannels; ++j) {
          sums[i][j] += from_patches[depth % 2][i] * from_weights[depth % 2][j];
        }
      }
    }
  }

  const int pixels = layer.images * layer.out_height * layer.out_width;
#pragma unroll
  for (int i = 0; i < kOwnPixels; ++i) {
    const int pixel = blockIdx.x * kTilePixels + own_top + i / 4 * 4 * kLaneRows + i % 4;
#pragma unroll
    for (int j = 0; j < kOwnChannels; j += 4) {
      const int channel = blockIdx.y * kTileChannels + own_left + j * kLaneCols;
      if (pixel >= pixels || channel >= layer.out_channels) continue;
      float* to = out + (pixel * layer.out_channels + channel);
      const float* four = &sums[i][j];
      if constexpr (kVectors) {
        *reinterpret_cast<float4*>(to) = {four[0], four[1], four[2], four[3]};
      } else {
        for (int x = 0; x < 4; ++x) {
          if (channel + x < layer.out_channels) to[x] = four[x];
        }
      }
    }
  }
}

void convolve(const float* in, const float* weights, float* out, Layer layer, cudaStream_t stream) {
  if (layer.images == 0) return;

  const bool has_vectors = layer.in_channels % kDepth == 0 && layer.out_channels % 4 == 0;
  const auto kernel = has_vectors ? convolve_kernel<true> : convolve_kernel<false>;
  const int pixels = layer.images * layer.out_height * layer.out_width;
  const dim3 grid((pixels + kTilePixels - 1) / kTilePixels,
                  (layer.out_channels + kTileChannels - 1) / kTileChannels);
  kernel<<<grid, kThreads, 0, stream>>>(in, weights, out, layer);
}
