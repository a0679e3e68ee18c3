// decode-attention: a block for each query, whose warps share out the keys. This is right, but
// there are too few blocks, and each group of heads reads its cache several times.

#include <cmath>

#include "../support/mma_intrinsics.cuh"

constexpr int kWarps = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// TODO: give a block a whole group of queries and a stretch of the keys, and let it write partial
// results to `scratch`. (About 60 lines.)
template <int kDim>
__global__ void __launch_bounds__(32 * kWarps)
    attention_kernel(const Bf16* q, const Bf16* keys, const Bf16* values, const int* lengths,
                     Bf16* out, int group, int capacity) {
  constexpr int kOwn = kDim / 32;  // elements of a lane
  __shared__ float warp_largest[kWarps];
  __shared__ float warp_totals[kWarps];
  __shared__ float warp_sums[kWarps][kDim];
  const int row = blockIdx.y * gridDim.x + blockIdx.x;
  const int cache = row / group * capacity * kDim;
  const int length = lengths[blockIdx.y];
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;

  float query[kOwn];
  for (int i = 0; i < kOwn; ++i) {
    query[i] = __bfloat162float(q[row * kDim + 32 * i + lane]) * rsqrtf(kDim);
  }
  float largest = -INFINITY;
  float total = 0;
  float sums[kOwn] = {};
  for (int key = warp; key < length; key += kWarps) {
    const int first = cache + key * kDim + lane;
    float score = 0;
    for (int i = 0; i < kOwn; ++i) score += query[i] * __bfloat162float(keys[first + 32 * i]);
    for (int step = 16; step > 0; step /= 2) score += __shfl_xor_sync(kAllLanes, score, step);

    const float new_largest = fmaxf(largest, score);
    const float fade = __expf(largest - new_largest);
    const float weight = __expf(score - new_largest);
    largest = new_largest;
    total = total * fade + weight;
    for (int i = 0; i < kOwn; ++i) {
      sums[i] = sums[i] * fade + weight * __bfloat162float(values[first + 32 * i]);
    }
  }
  if (lane == 0) {
    warp_largest[warp] = largest;
    warp_totals[warp] = total;
  }
  for (int i = 0; i < kOwn; ++i) warp_sums[warp][32 * i + lane] = sums[i];
  __syncthreads();

  // TODO: merge the blocks' partial results like this, in a second kernel. (About 20 lines.)
  if (threadIdx.x >= kDim) return;
  for (const float each : warp_largest) largest = fmaxf(largest, each);
  float sum = 0;
  total = 0;
  for (int other = 0; other < kWarps; ++other) {
    const float fade = __expf(warp_largest[other] - largest);
    total += fade * warp_totals[other];
    sum += fade * warp_sums[other][threadIdx.x];
  }
  out[row * kDim + threadIdx.x] = __float2bfloat16(sum / total);
}

void decode_attention(const Bf16* q, const Bf16* keys, const Bf16* values, const int* lengths,
                      Bf16* out, [[maybe_unused]] float* scratch, int batch, int heads,
                      int kv_heads, int head_dim, int capacity, cudaStream_t stream) {
  const auto kernel = head_dim == 64 ? attention_kernel<64> : attention_kernel<128>;
  kernel<<<dim3(heads, batch), 32 * kWarps, 0, stream>>>(q, keys, values, lengths, out,
                                                         heads / kv_heads, capacity);
}
