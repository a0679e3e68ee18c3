// flash-attention: each warp keeps 16 queries and their results in registers, while the block
// streams tiles of keys and values past them.

#include <cmath>

#include "../support/mma_intrinsics.cuh"

constexpr int kThreads = 128;
constexpr int kQueries = kThreads / 32 * 16;  // of a block
constexpr int kKeys = 64;                     // of a tile
constexpr unsigned kAllLanes = 0xFFFFFFFF;

struct Sizes {
  int tokens, past, heads, kv_heads, capacity;
};

// Keys or values, swizzled as in mma-gemm.
template <int kDim>
struct Tile {
  Bf16 rows[kKeys][kDim];

  __device__ Bf16* chunk(int row, int number) { return &rows[row][(number ^ row % 8) * kChunk]; }

  // Slots from `length` on may hold NaN, which even a weight of 0 would pass on. They become zeros.
  __device__ void fetch(const Bf16* cache, int first, int length) {
    constexpr int kChunksPerRow = kDim / kChunk;
    const int number = threadIdx.x % kChunksPerRow;
#pragma unroll
    for (int done = 0; done < kKeys; done += kThreads / kChunksPerRow) {
      const int y = done + threadIdx.x / kChunksPerRow;
      copy_chunk(chunk(y, number), &cache[(first + y) * kDim + number * kChunk],
                 first + y < length);
    }
  }

  // Both load the 16 x 16 elements at row y and column d as two b's. The sum of a product runs
  // along a key, but from one value to the next.
  __device__ void load_keys(unsigned (&to)[4], int y, int d) {
    const int lane = threadIdx.x % 32;
    load_matrices(to, chunk(y + lane / 16 * 8 + lane % 8, d / kChunk + lane / 8 % 2));
  }
  __device__ void load_values(unsigned (&to)[4], int y, int d) {
    const int lane = threadIdx.x % 32;
    load_matrices_transposed(to, chunk(y + lane % 16, d / kChunk + lane / 16));
  }
};

template <int kDim>
struct Stage {
  Tile<kDim> keys;
  Tile<kDim> values;
};

// A warp's 16 rows. A lane has a quarter of two of them: elements 0 and 1 of each product belong to
// its upper row, and 2 and 3 to its lower one.
template <int kDim>
struct Rows {
  unsigned queries[kDim / 16][4];
  float scores[kKeys / 8][4];
  float results[kDim / 8][4] = {};
  float largest[2] = {-INFINITY, -INFINITY};
  float totals[2] = {};  // of this lane's weights

  __device__ void score(Tile<kDim>& keys) {
#pragma unroll
    for (int j = 0; j < kKeys / 8; j += 2) {
      for (int e = 0; e < 4; ++e) scores[j][e] = scores[j + 1][e] = 0;
#pragma unroll
      for (int d = 0; d < kDim; d += 16) {
        unsigned b[4];
        keys.load_keys(b, 8 * j, d);
        multiply_add(scores[j], queries[d / 16], b[0], b[1]);
        multiply_add(scores[j + 1], queries[d / 16], b[2], b[3]);
      }
    }
  }

  // One step of the online softmax for one of the two rows, which sees the tile's keys up to
  // `last_visible`. It turns the scores into weights.
  __device__ void weigh(int half, int last_visible) {
    const float scale = static_cast<float>(M_LOG2E) * rsqrtf(kDim);
    float new_largest = largest[half];
#pragma unroll
    for (int i = 0; i < kKeys / 4; ++i) {
      float& score = scores[i / 2][2 * half + i % 2];
      const int key = i / 2 * 8 + threadIdx.x % 4 * 2 + i % 2;
      if (key > last_visible) score = -INFINITY;
      new_largest = fmaxf(new_largest, score);
    }
    new_largest = fmaxf(new_largest, __shfl_xor_sync(kAllLanes, new_largest, 1));
    new_largest = fmaxf(new_largest, __shfl_xor_sync(kAllLanes, new_largest, 2));

    // Every query sees key 0, so from the first tile on the largest score is finite.
    const float fade = exp2f((largest[half] - new_largest) * scale);
    largest[half] = new_largest;
    totals[half] *= fade;
#pragma unroll
    for (float* four : results) {
      four[2 * half] *= fade;
      four[2 * half + 1] *= fade;
    }
#pragma unroll
    for (int i = 0; i < kKeys / 4; ++i) {
      float& score = scores[i / 2][2 * half + i % 2];
      score = exp2f((score - new_largest) * scale);
      totals[half] += score;
    }
  }

  __device__ void add_values(Tile<kDim>& values) {
#pragma unroll
    for (int j = 0; j < kKeys / 8; j += 2) {
      // The sums of two products lie in the lanes just as one `a` must.
      const float* left = scores[j];
      const float* right = scores[j + 1];
      const unsigned weights[4] = {round_pair(left[0], left[1]), round_pair(left[2], left[3]),
                                   round_pair(right[0], right[1]), round_pair(right[2], right[3])};
#pragma unroll
      for (int d = 0; d < kDim; d += 16) {
        unsigned b[4];
        values.load_values(b, 8 * j, d);
        multiply_add(results[d / 8], weights, b[0], b[1]);
        multiply_add(results[d / 8 + 1], weights, b[2], b[3]);
      }
    }
  }
};

template <int kDim>
__global__ void __launch_bounds__(kThreads)
    attention_kernel(const Bf16* q, const Bf16* keys, const Bf16* values, Bf16* out, Sizes size) {
  extern __shared__ __align__(128) unsigned char bytes[];
  auto* ring = reinterpret_cast<Stage<kDim>*>(bytes);
  const int head = blockIdx.y;
  const int kv_head = head / (size.heads / size.kv_heads);
  const int cache = (blockIdx.z * size.kv_heads + kv_head) * size.capacity * kDim;
  const int top = blockIdx.x * kQueries;
  const int length = size.past + min(top + kQueries, size.tokens);  // what the last query sees
  const int upper_token = top + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  // Where this lane's first pair of a token is in q or out. Its others follow every 8 elements.
  const auto start_of = [&](int token) {
    return ((blockIdx.z * size.tokens + token) * size.heads + head) * kDim + threadIdx.x % 4 * 2;
  };
  const auto fetch = [&](int first) {
    Stage<kDim>& stage = ring[first / kKeys % 2];
    if (first < length) {
      stage.keys.fetch(keys + cache, first, length);
      stage.values.fetch(values + cache, first, length);
    }
    __pipeline_commit();
  };

  fetch(0);
  Rows<kDim> rows;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    // Rows beyond the last token repeat it, and are not stored.
    const Bf16* query = &q[start_of(min(upper_token + 8 * half, size.tokens - 1))];
#pragma unroll
    for (int j = 0; j < kDim / 8; ++j) {
      rows.queries[j / 2][j % 2 * 2 + half] = *reinterpret_cast<const unsigned*>(&query[8 * j]);
    }
  }

  for (int first = 0; first < length; first += kKeys) {
    __pipeline_wait_prior(0);
    __syncthreads();
    fetch(first + kKeys);
    Stage<kDim>& stage = ring[first / kKeys % 2];
    rows.score(stage.keys);
    rows.weigh(0, size.past + upper_token - first);
    rows.weigh(1, size.past + upper_token + 8 - first);
    rows.add_values(stage.values);
  }

#pragma unroll
  for (int half = 0; half < 2; ++half) {
    float total = rows.totals[half];
    total += __shfl_xor_sync(kAllLanes, total, 1);
    total += __shfl_xor_sync(kAllLanes, total, 2);
    const float share = 1 / total;
    const int token = upper_token + 8 * half;
#pragma unroll
    for (int j = 0; j < kDim / 8; ++j) {
      const float* sums = &rows.results[j][2 * half];
      const unsigned pair = round_pair(sums[0] * share, sums[1] * share);
      if (token < size.tokens) *reinterpret_cast<unsigned*>(&out[start_of(token) + 8 * j]) = pair;
    }
  }
}

void flash_attention(const Bf16* q, const Bf16* keys, const Bf16* values, Bf16* out, int batch,
                     int tokens, int past, int heads, int kv_heads, int head_dim, int capacity,
                     cudaStream_t stream) {
  const auto kernel = head_dim == 64 ? attention_kernel<64> : attention_kernel<128>;
  const int bytes = 2 * (head_dim == 64 ? sizeof(Stage<64>) : sizeof(Stage<128>));
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  const dim3 grid((tokens + kQueries - 1) / kQueries, heads, batch);
  const Sizes size{tokens, past, heads, kv_heads, capacity};
  kernel<<<grid, kThreads, bytes, stream>>>(q, keys, values, out, size);
}
