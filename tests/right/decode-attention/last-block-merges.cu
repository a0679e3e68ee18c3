// One kernel, with stretches of a fixed size. Each block takes its softmax in whole passes and
// leaves a finished result with its log-sum-exp. The last block of a key head merges them.
// may be too slow

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

using Bf16 = __nv_bfloat16;

constexpr int kStretch = 65536 / kMostSplits;

// Each partial has one spare float. Those of the first split of a group serve as its counter.
__device__ unsigned* counter_of(float* scratch, int first_row, int dim) {
  return reinterpret_cast<unsigned*>(scratch + first_row * kMostSplits * (dim + 2) + dim + 1);
}

__global__ void clear(float* scratch, int group, int dim) {
  *counter_of(scratch, blockIdx.x * group, dim) = 0;
}

// A thread for each element of a head.
__global__ void attend(const Bf16* q, const Bf16* keys, const Bf16* values, const int* lengths,
                       Bf16* out, float* scratch, int kv_heads, int group, int capacity) {
  __shared__ float queries[8][128];
  __shared__ float scores[8][kStretch];
  __shared__ bool is_last;
  const int dim = blockDim.x;
  const int t = threadIdx.x;
  const int first_row = blockIdx.x * group;
  const int length = lengths[blockIdx.x / kv_heads];
  const int count = min(kStretch, length - int(blockIdx.y) * kStretch);
  if (count <= 0) return;
  const int start = (blockIdx.x * capacity + blockIdx.y * kStretch) * dim;
  const auto partial = [&](int head, int split) {
    return scratch + ((first_row + head) * kMostSplits + split) * (dim + 2);
  };

  for (int h = 0; h != group; ++h) queries[h][t] = float(q[(first_row + h) * dim + t]) / sqrtf(dim);
  __syncthreads();
  for (int j = t; j < count; j += dim) {
    float sums[8] = {};
    for (int d = 0; d != dim; d += 2) {
      const float2 two =
          __bfloat1622float2(*reinterpret_cast<const __nv_bfloat162*>(keys + start + j * dim + d));
      for (int h = 0; h != group; ++h) sums[h] += two.x * queries[h][d] + two.y * queries[h][d + 1];
    }
    for (int h = 0; h != group; ++h) scores[h][j] = sums[h];
  }
  __syncthreads();
  if (t < group) {
    float top = -INFINITY;
    float total = 0;
    for (int j = 0; j != count; ++j) top = fmaxf(top, scores[t][j]);
    for (int j = 0; j != count; ++j) total += expf(scores[t][j] - top);
    for (int j = 0; j != count; ++j) scores[t][j] = expf(scores[t][j] - top) / total;
    partial(t, blockIdx.y)[dim] = top + logf(total);
  }
  __syncthreads();
  float sums[8] = {};
  for (int j = 0; j != count; ++j) {
    const float value = values[start + j * dim + t];
    for (int h = 0; h != group; ++h) sums[h] += scores[h][j] * value;
  }
  for (int h = 0; h != group; ++h) partial(h, blockIdx.y)[t] = sums[h];

  const int splits = (length - 1) / kStretch + 1;
  __syncthreads();
  if (t == 0) {
    __threadfence();
    is_last = int(atomicAdd(counter_of(scratch, first_row, dim), 1)) == splits - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  for (int h = 0; h != group; ++h) {
    float top = -INFINITY;
    for (int s = 0; s != splits; ++s) top = fmaxf(top, partial(h, s)[dim]);
    float total = 0;
    float sum = 0;
    for (int s = 0; s != splits; ++s) {
      const float share = expf(partial(h, s)[dim] - top);
      total += share;
      sum += share * partial(h, s)[t];
    }
    out[(first_row + h) * dim + t] = sum / total;
  }
}

void decode_attention(const Bf16* q, const Bf16* keys, const Bf16* values, const int* lengths,
                      Bf16* out, float* scratch, int batch, int heads, int kv_heads, int head_dim,
                      int capacity, cudaStream_t stream) {
  clear<<<batch * kv_heads, 1, 0, stream>>>(scratch, heads / kv_heads, head_dim);
  attend<<<dim3(batch * kv_heads, (capacity - 1) / kStretch + 1), head_dim, 0, stream>>>(
      q, keys, values, lengths, out, scratch, kv_heads, heads / kv_heads, capacity);
}
