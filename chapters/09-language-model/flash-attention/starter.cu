// flash-attention: a block for each query, with its row of scores in shared memory. This is right,
// but every query reads all of its keys and values for itself, and the tensor cores stand idle.

#include <cmath>

#include "../support/mma_intrinsics.cuh"

constexpr int kThreads = 128;
constexpr int kWarps = kThreads / 32;
constexpr int kMostKeys = 8192;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

struct Sizes {
  int tokens, past, heads, kv_heads, capacity;
};

// TODO: give a block a tile of queries, and walk over the keys in tiles. Keep the scores of one
// tile only, in registers. (About 120 lines, of which mma-gemm has 30.)
template <int kDim>
__global__ void __launch_bounds__(kThreads)
    attention_kernel(const Bf16* q, const Bf16* keys, const Bf16* values, Bf16* out, Sizes size) {
  __shared__ float scores[kMostKeys];
  __shared__ float warp_largest[kWarps];
  const int token = blockIdx.x;
  const int head = blockIdx.y;
  const int kv_head = head / (size.heads / size.kv_heads);
  const int row = ((blockIdx.z * size.tokens + token) * size.heads + head) * kDim;
  const int cache = (blockIdx.z * size.kv_heads + kv_head) * size.capacity * kDim;
  const int visible = size.past + token + 1;
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;

  // A warp for each score.
  float query[kDim / 32];
  for (int i = 0; i < kDim / 32; ++i) query[i] = q[row + 32 * i + lane];
  float largest = -INFINITY;
  for (int key = warp; key < visible; key += kWarps) {
    float score = 0;
    for (int i = 0; i < kDim / 32; ++i) {
      score += query[i] * __bfloat162float(keys[cache + key * kDim + 32 * i + lane]);
    }
    for (int step = 16; step > 0; step /= 2) score += __shfl_xor_sync(kAllLanes, score, step);
    score *= rsqrtf(kDim);
    largest = fmaxf(largest, score);
    if (lane == 0) scores[key] = score;
  }
  if (lane == 0) warp_largest[warp] = largest;
  __syncthreads();

  for (const float each : warp_largest) largest = fmaxf(largest, each);
  for (int key = threadIdx.x; key < visible; key += kThreads) {
    scores[key] = __expf(scores[key] - largest);
  }
  __syncthreads();

  // A thread for each element of the result.
  if (threadIdx.x >= kDim) return;
  float total = 0;
  float sum = 0;
  for (int key = 0; key < visible; ++key) {
    total += scores[key];
    sum += scores[key] * __bfloat162float(values[cache + key * kDim + threadIdx.x]);
  }
  out[row + threadIdx.x] = __float2bfloat16(sum / total);
}

void flash_attention(const Bf16* q, const Bf16* keys, const Bf16* values, Bf16* out, int batch,
                     int tokens, int past, int heads, int kv_heads, int head_dim, int capacity,
                     cudaStream_t stream) {
  const auto kernel = head_dim == 64 ? attention_kernel<64> : attention_kernel<128>;
  const Sizes size{tokens, past, heads, kv_heads, capacity};
  kernel<<<dim3(tokens, heads, batch), kThreads, 0, stream>>>(q, keys, values, out, size);
}
