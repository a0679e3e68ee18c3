// decode-attention: each block takes a stretch of one key head's cache, with a warp for each query
// of its group. A second kernel merges the stretches.

#include <algorithm>
#include <cmath>

#include "../support/mma_intrinsics.cuh"

constexpr int kKeys = 32;  // of a tile: one for each lane
constexpr int kLargestGroup = 8;
constexpr int kBlocksPerSm = 5;  // as many as fit in the shared memory of an H100
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// The state of an online softmax after some of the keys.
template <int kDim>
struct Partial {
  float largest;
  float total;
  float sums[kDim];
};

// The padding lets each lane read a chunk of its own key without a bank conflict.
template <int kDim>
struct Stage {
  Bf16 keys[kKeys][kDim + kChunk];
  Bf16 values[kKeys][kDim];
};

// So many elements that one instruction loads.
template <int kCount>
struct alignas(kCount * sizeof(Bf16)) Elements {
  Bf16 at[kCount];
};

template <int kDim>
__device__ float dot(const float* query, const Bf16* key) {
  float sum = 0;
#pragma unroll
  for (int d = 0; d < kDim; d += kChunk) {
    const auto chunk = *reinterpret_cast<const Elements<kChunk>*>(&key[d]);
    for (int i = 0; i < kChunk; ++i) sum += query[d + i] * __bfloat162float(chunk.at[i]);
  }
  return sum;
}

// The grid is splits x kv_heads x batch, and a block is 32 x group.
template <int kDim>
__global__ void split_kernel(const Bf16* q, const Bf16* keys, const Bf16* values,
                             const int* lengths, Partial<kDim>* partials, int capacity) {
  constexpr int kOwn = kDim / 32;  // elements of the result in each lane
  __shared__ __align__(16) Stage<kDim> ring[2];
  __shared__ __align__(16) float queries[kLargestGroup][kDim];
  const int lane = threadIdx.x;
  const int kv_head = blockIdx.z * gridDim.y + blockIdx.y;  // counted over all sequences
  const int row = kv_head * blockDim.y + threadIdx.y;

  // The stretches are whole tiles, so the last ones of a short cache are empty.
  const int length = lengths[blockIdx.z];
  const int stretch = ((length - 1) / (kKeys * gridDim.x) + 1) * kKeys;
  const int begin = blockIdx.x * stretch;
  const int end = min(begin + stretch, length);

  const auto fetch = [&](int first) {
    Stage<kDim>& stage = ring[first / kKeys % 2];
    if (first < end) {
      const int start = (kv_head * capacity + first) * kDim;
      for (int i = (threadIdx.y * 32 + lane) * kChunk; i < kKeys * kDim;
           i += blockDim.y * 32 * kChunk) {
        const bool exists = first + i / kDim < end;
        copy_chunk(&stage.keys[i / kDim][i % kDim], &keys[start + i], exists);
        copy_chunk(&stage.values[i / kDim][i % kDim], &values[start + i], exists);
      }
    }
    __pipeline_commit();
  };

  fetch(begin);
  for (int d = lane; d < kDim; d += 32) queries[threadIdx.y][d] = q[row * kDim + d];
  float largest = -INFINITY;
  float total = 0;  // of this lane's weights
  float sums[kOwn] = {};
  for (int first = begin; first < end; first += kKeys) {
    __pipeline_wait_prior(0);
    __syncthreads();
    fetch(first + kKeys);
    const Stage<kDim>& stage = ring[first / kKeys % 2];

    const float product = dot<kDim>(queries[threadIdx.y], stage.keys[lane]);
    const float score = first + lane < end ? product * rsqrtf(kDim) : -INFINITY;
    float new_largest = fmaxf(largest, score);
    for (int step = 16; step > 0; step /= 2) {
      new_largest = fmaxf(new_largest, __shfl_xor_sync(kAllLanes, new_largest, step));
    }
    const float fade = __expf(largest - new_largest);
    const float own_weight = __expf(score - new_largest);
    largest = new_largest;
    total = total * fade + own_weight;

    for (float& sum : sums) sum *= fade;
#pragma unroll
    for (int key = 0; key < kKeys; ++key) {
      const float weight = __shfl_sync(kAllLanes, own_weight, key);
      const auto value = *reinterpret_cast<const Elements<kOwn>*>(&stage.values[key][lane * kOwn]);
      for (int i = 0; i < kOwn; ++i) sums[i] += weight * __bfloat162float(value.at[i]);
    }
  }

  for (int step = 16; step > 0; step /= 2) total += __shfl_xor_sync(kAllLanes, total, step);
  Partial<kDim>& partial = partials[row * gridDim.x + blockIdx.x];
  if (lane == 0) {
    partial.largest = largest;
    partial.total = total;
  }
  for (int i = 0; i < kOwn; ++i) partial.sums[lane * kOwn + i] = sums[i];
}

// A block for each query, and a thread for each element. The first split is never empty, so the
// largest score is finite, and an empty split fades to 0.
template <int kDim>
__global__ void merge_kernel(const Partial<kDim>* partials, Bf16* out, int splits) {
  partials += blockIdx.x * splits;
  float largest = -INFINITY;
  for (int split = 0; split < splits; ++split) largest = fmaxf(largest, partials[split].largest);
  float total = 0;
  float sum = 0;
  for (int split = 0; split < splits; ++split) {
    const float fade = __expf(partials[split].largest - largest);
    total += fade * partials[split].total;
    sum += fade * partials[split].sums[threadIdx.x];
  }
  out[blockIdx.x * kDim + threadIdx.x] = __float2bfloat16(sum / total);
}

void decode_attention(const Bf16* q, const Bf16* keys, const Bf16* values, const int* lengths,
                      Bf16* out, float* scratch, int batch, int heads, int kv_heads, int head_dim,
                      int capacity, cudaStream_t stream) {
  int device = 0;
  int multiprocessors = 0;
  cudaGetDevice(&device);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
  const int splits =
      std::clamp(multiprocessors * kBlocksPerSm / (batch * kv_heads), 1, kMostSplits);

  const auto launch = [&](auto* partials) {
    split_kernel<<<dim3(splits, kv_heads, batch), dim3(32, heads / kv_heads), 0, stream>>>(
        q, keys, values, lengths, partials, capacity);
    merge_kernel<<<batch * heads, head_dim, 0, stream>>>(partials, out, splits);
  };
  if (head_dim == 64) {
    launch(reinterpret_cast<Partial<64>*>(scratch));
  } else {
    launch(reinterpret_cast<Partial<128>*>(scratch));
  }
}
