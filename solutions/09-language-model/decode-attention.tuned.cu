// decode-attention, tuned: the queries of a group are the rows of an mma, so that a key costs next
// to no instructions. A block is one warp with a ring of its own, and never waits for another.

#include <algorithm>
#include <cmath>

#include "../support/mma_intrinsics.cuh"

// What there is to tune.
constexpr int kStages = 4;
constexpr int kBlocksPerSm = 4;
constexpr int kMergingWarps = 16;

constexpr int kKeys = 16;  // of a tile
constexpr unsigned kAllLanes = 0xFFFFFFFF;

template <int kDim>
struct Partial {
  float2 sums[kDim / 2];
  float largest;  // scaled for exp2f
  float total;
};

template <int kDim>
struct Tile {
  Bf16 rows[kKeys][kDim];

  __device__ Bf16* chunk(int row, int number) { return &rows[row][(number ^ row % 8) * kChunk]; }

  // A tile is one stretch of memory, of which only the first `existing` rows are read.
  __device__ void fetch(const Bf16* from, int existing) {
    constexpr int kChunksPerRow = kDim / kChunk;
    const int number = threadIdx.x % kChunksPerRow;
#pragma unroll
    for (int done = 0; done < kKeys; done += 32 / kChunksPerRow) {
      const int y = done + threadIdx.x / kChunksPerRow;
      copy_chunk(chunk(y, number), &from[y * kDim + number * kChunk], y < existing);
    }
  }
};

// The grid is splits x kv_heads x batch. Query number lane / 4 of the group is that row of each
// product. The lower eight rows are zeros, and their sums are ignored.
template <int kDim>
__global__ void __launch_bounds__(32)
    split_kernel(const Bf16* q, const Bf16* keys, const Bf16* values, const int* lengths,
                 Partial<kDim>* partials, int group, int capacity) {
  __shared__ __align__(128) Tile<kDim> key_ring[kStages];
  __shared__ __align__(128) Tile<kDim> value_ring[kStages];
  const int lane = threadIdx.x;
  const int kv_head = blockIdx.z * gridDim.y + blockIdx.y;  // counted over all sequences
  const int row = kv_head * group + min(lane / 4, group - 1);

  // The splits take the tiles in turn, so their shares differ by one tile at most.
  const int length = lengths[blockIdx.z];
  const auto first_key = [&](int step) -> int { return (step * gridDim.x + blockIdx.x) * kKeys; };
  const auto fetch = [&](int step) {
    const int first = first_key(step);
    if (first < length) {
      const int start = (kv_head * capacity + first) * kDim;
      key_ring[step % kStages].fetch(keys + start, length - first);
      value_ring[step % kStages].fetch(values + start, length - first);
    }
    __pipeline_commit();
  };
  for (int step = 0; step < kStages - 1; ++step) fetch(step);

  unsigned queries[kDim / 16][4] = {};
#pragma unroll
  for (int j = 0; j < kDim / 8; ++j) {
    queries[j / 2][j % 2 * 2] =
        *reinterpret_cast<const unsigned*>(&q[row * kDim + 8 * j + lane % 4 * 2]);
  }
  const float scale = static_cast<float>(M_LOG2E) * rsqrtf(kDim);
  float largest = -INFINITY;
  float total = 0;
  float results[kDim / 8][4] = {};
  for (int step = 0; first_key(step) < length; ++step) {
    __pipeline_wait_prior(kStages - 2);
    __syncwarp();
    fetch(step + kStages - 1);

    float products[2][4] = {};
#pragma unroll
    for (int d = 0; d < kDim; d += 16) {
      unsigned b[4];
      load_matrices(
          b, key_ring[step % kStages].chunk(lane / 16 * 8 + lane % 8, d / kChunk + lane / 8 % 2));
      multiply_add(products[0], queries[d / 16], b[0], b[1]);
      multiply_add(products[1], queries[d / 16], b[2], b[3]);
    }

    float scores[4];
    float new_largest = largest;
#pragma unroll
    for (const int i : {0, 1, 2, 3}) {
      const int key = first_key(step) + i / 2 * 8 + lane % 4 * 2 + i % 2;
      scores[i] = key < length ? products[i / 2][i % 2] * scale : -INFINITY;
      new_largest = fmaxf(new_largest, scores[i]);
    }
    new_largest = fmaxf(new_largest, __shfl_xor_sync(kAllLanes, new_largest, 1));
    new_largest = fmaxf(new_largest, __shfl_xor_sync(kAllLanes, new_largest, 2));
    const float fade = exp2f(largest - new_largest);
    largest = new_largest;
    for (float& score : scores) score = exp2f(score - largest);
    total = total * fade + scores[0] + scores[1] + scores[2] + scores[3];
    for (float* four : results) {
      four[0] *= fade;
      four[1] *= fade;
    }

    const unsigned weights[4] = {round_pair(scores[0], scores[1]), 0,
                                 round_pair(scores[2], scores[3]), 0};
#pragma unroll
    for (int d = 0; d < kDim; d += 16) {
      unsigned b[4];
      load_matrices_transposed(b,
                               value_ring[step % kStages].chunk(lane % 16, d / kChunk + lane / 16));
      multiply_add(results[d / 8], weights, b[0], b[1]);
      multiply_add(results[d / 8 + 1], weights, b[2], b[3]);
    }
  }

  total += __shfl_xor_sync(kAllLanes, total, 1);
  total += __shfl_xor_sync(kAllLanes, total, 2);
  if (lane / 4 >= group) return;
  Partial<kDim>& partial = partials[row * gridDim.x + blockIdx.x];
  if (lane % 4 == 0) {
    partial.largest = largest;
    partial.total = total;
  }
#pragma unroll
  for (int j = 0; j < kDim / 8; ++j)
    partial.sums[4 * j + lane % 4] = {results[j][0], results[j][1]};
}

// The grid is (kDim / 64) x queries. The merge is nothing but waiting for loads, so many warps
// share out the splits, and each lane takes two elements.
template <int kDim>
__global__ void merge_kernel(const Partial<kDim>* partials, Bf16* out, int splits) {
  __shared__ float3 shares[kMergingWarps][32];
  const int lane = threadIdx.x;
  const int pair = blockIdx.x * 32 + lane;
  partials += blockIdx.y * splits;

  float largest = -INFINITY;
  for (int split = lane; split < splits; split += 32)
    largest = fmaxf(largest, partials[split].largest);
  for (int step = 16; step > 0; step /= 2) {
    largest = fmaxf(largest, __shfl_xor_sync(kAllLanes, largest, step));
  }
  float3 sum{};  // of two elements, and of the weights
  for (int split = threadIdx.y; split < splits; split += kMergingWarps) {
    const Partial<kDim>& partial = partials[split];
    const float fade = exp2f(partial.largest - largest);
    const float2 two = partial.sums[pair];
    sum = {sum.x + fade * two.x, sum.y + fade * two.y, sum.z + fade * partial.total};
  }
  shares[threadIdx.y][lane] = sum;
  __syncthreads();

  if (threadIdx.y != 0) return;
  sum = {};
  for (const float3* share : shares) {
    sum = {sum.x + share[lane].x, sum.y + share[lane].y, sum.z + share[lane].z};
  }
  *reinterpret_cast<unsigned*>(&out[blockIdx.y * kDim + 2 * pair]) =
      round_pair(sum.x / sum.z, sum.y / sum.z);
}

void decode_attention(const Bf16* q, const Bf16* keys, const Bf16* values, const int* lengths,
                      Bf16* out, float* scratch, int batch, int heads, int kv_heads, int head_dim,
                      int capacity, cudaStream_t stream) {
  int device = 0;
  int multiprocessors = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  // Narrow heads have tiles of half the size, and so need twice the blocks for the same bytes.
  const int blocks = multiprocessors * kBlocksPerSm * 128 / head_dim;
  const int splits = std::clamp(blocks / (batch * kv_heads), 1, kMostSplits);

  const auto launch = [&](auto* partials) {
    split_kernel<<<dim3(splits, kv_heads, batch), 32, 0, stream>>>(
        q, keys, values, lengths, partials, heads / kv_heads, capacity);
    merge_kernel<<<dim3(head_dim / 64, batch * heads), dim3(32, kMergingWarps), 0, stream>>>(
        partials, out, splits);
  };
  if (head_dim == 64) {
    launch(reinterpret_cast<Partial<64>*>(scratch));
  } else {
    launch(reinterpret_cast<Partial<128>*>(scratch));
  }
}
