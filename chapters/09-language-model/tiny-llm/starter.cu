// tiny-llm: a kernel for each operation, launched one by one. This is right, but each of them is
// over so soon that the GPU mostly waits for the next.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

using Bf16 = __nv_bfloat16;

constexpr int kThreads = 256;
constexpr int kWarps = kThreads / 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

struct alignas(16) Chunk {
  Bf16 at[8];
};

__device__ float warp_sum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(kAllLanes, value, step);
  return value;
}

__global__ void embed_kernel(const Bf16* embedding, const int* token, Bf16* x, int width) {
  for (int i = threadIdx.x; i < width; i += kThreads) x[i] = embedding[*token * width + i];
}

__global__ void norm_kernel(const Bf16* x, const Bf16* gains, Bf16* y, int width, float epsilon) {
  __shared__ float of_warps[kWarps];
  float squares = 0;
  for (int i = threadIdx.x; i < width; i += kThreads) squares += float{x[i]} * float{x[i]};
  squares = warp_sum(squares);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = squares;
  __syncthreads();
  squares = 0;
  for (const float each : of_warps) squares += each;
  const float scale = rsqrtf(squares / static_cast<float>(width) + epsilon);
  for (int i = threadIdx.x; i < width; i += kThreads) y[i] = float{x[i]} * scale * float{gains[i]};
}

// A warp for each row.
// TODO: let the products do the work of the small kernels before and after them. (About 60 lines.)
template <class Result>
__global__ void product_kernel(const Bf16* matrix, const Bf16* x, Result* y, int rows, int cols) {
  const int row = blockIdx.x * kWarps + threadIdx.x / 32;
  if (row >= rows) return;
  float sum = 0;
  for (int col = threadIdx.x % 32 * 8; col < cols; col += 32 * 8) {
    const Chunk weights = *reinterpret_cast<const Chunk*>(&matrix[row * cols + col]);
    const Chunk inputs = *reinterpret_cast<const Chunk*>(&x[col]);
    for (int i = 0; i < 8; ++i) sum += float{weights.at[i]} * float{inputs.at[i]};
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}

// A block for each head of queries, keys and values, and a thread for each pair. The cache is
// [2 * kv_heads][capacity][kHeadDim], with the keys first.
__global__ void rope_kernel(Bf16* qkv, Bf16* cache, Model model, int capacity, int position) {
  const int head = blockIdx.x;
  const int i = threadIdx.x;
  const float a = qkv[head * kHeadDim + i];
  const float b = qkv[head * kHeadDim + i + kHeadDim / 2];
  const float frequency = powf(model.rope_theta, static_cast<float>(-2 * i) / kHeadDim);
  const bool is_value = head >= model.heads + model.kv_heads;
  const float angle = is_value ? 0 : static_cast<float>(position) * frequency;
  Bf16* to = head < model.heads ? &qkv[head * kHeadDim]
                                : &cache[((head - model.heads) * capacity + position) * kHeadDim];
  to[i] = a * cosf(angle) - b * sinf(angle);
  to[i + kHeadDim / 2] = b * cosf(angle) + a * sinf(angle);
}

// A block for each head. The cache is so short that splitting it would not pay.
__global__ void attention_kernel(const Bf16* q, const Bf16* cache, Bf16* y, Model model,
                                 int capacity, int position) {
  __shared__ float scores[kMostTokens];
  __shared__ float sums[kWarps][kHeadDim + 1];  // the last is the total of the weights
  const int kv_head = blockIdx.x / (model.heads / model.kv_heads);
  const Bf16* keys = &cache[kv_head * capacity * kHeadDim];
  const Bf16* values = &keys[model.kv_heads * capacity * kHeadDim];
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  for (int slot = threadIdx.x; slot <= position; slot += kThreads) {
    float score = 0;
    for (int d = 0; d < kHeadDim; d += 8) {
      const Chunk query = *reinterpret_cast<const Chunk*>(&q[blockIdx.x * kHeadDim + d]);
      const Chunk key = *reinterpret_cast<const Chunk*>(&keys[slot * kHeadDim + d]);
      for (int i = 0; i < 8; ++i) score += float{query.at[i]} * float{key.at[i]};
    }
    scores[slot] = score * rsqrtf(kHeadDim);
  }
  __syncthreads();

  float largest = -INFINITY;
  for (int slot = lane; slot <= position; slot += 32) largest = fmaxf(largest, scores[slot]);
  for (int step = 16; step > 0; step /= 2) {
    largest = fmaxf(largest, __shfl_xor_sync(kAllLanes, largest, step));
  }
  float3 sum{};
  for (int slot = warp; slot <= position; slot += kWarps) {
    const float weight = __expf(scores[slot] - largest);
    sum.x += weight * float{values[slot * kHeadDim + lane]};
    sum.y += weight * float{values[slot * kHeadDim + lane + 32]};
    sum.z += weight;
  }
  sums[warp][lane] = sum.x;
  sums[warp][lane + 32] = sum.y;
  if (lane == 0) sums[warp][kHeadDim] = sum.z;
  __syncthreads();

  if (threadIdx.x >= kHeadDim) return;
  float result = 0;
  float total = 0;
  for (const float* of_warp : sums) {
    result += of_warp[threadIdx.x];
    total += of_warp[kHeadDim];
  }
  y[blockIdx.x * kHeadDim + threadIdx.x] = result / total;
}

// These two take blocks of 64 threads, since every width is a multiple of that.
__global__ void add_kernel(Bf16* x, const Bf16* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = float{x[i]} + float{y[i]};
}

__global__ void swiglu_kernel(Bf16* gates, const Bf16* ups) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float gate = gates[i];
  gates[i] = gate / (1 + __expf(-gate)) * float{ups[i]};
}

// For one block of 1,024 threads.
__global__ void choose_kernel(const float* logits, int vocabulary, int* token) {
  __shared__ float largest[1024];
  __shared__ int best[1024];
  const int t = threadIdx.x;
  largest[t] = -INFINITY;
  best[t] = 0;
  const auto consider = [&](float logit, int candidate) {
    if (logit < largest[t] || (logit == largest[t] && candidate > best[t])) return;
    largest[t] = logit;
    best[t] = candidate;
  };
  for (int i = t; i < vocabulary; i += 1024) consider(logits[i], i);
  for (int half = 512; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) consider(largest[t + half], best[t + half]);
  }
  if (t == 0) *token = best[0];
}

struct Decoder {
  Model model;
  Sequence sequence;
  Bf16* x;       // the residual stream
  Bf16* y;       // what goes into or comes out of a product
  Bf16* qkv;     // the queries, keys and values of this token
  Bf16* gates;   // and then the MLP's hidden values
  Bf16* ups;     // the other half of the MLP
  Bf16* caches;  // one for each layer
};

template <class Result>
void multiply(const Bf16* matrices, int layer, const Bf16* x, Result* y, int rows, int cols,
              cudaStream_t stream) {
  product_kernel<<<(rows + kWarps - 1) / kWarps, kThreads, 0, stream>>>(
      &matrices[layer * rows * cols], x, y, rows, cols);
}

// TODO: a graph freezes its kernels' arguments, so the position must move to device memory.
void run_layer(const Decoder& d, int layer, int position, cudaStream_t stream) {
  const Model& m = d.model;
  const int capacity = d.sequence.capacity;
  const int all_heads = m.heads + 2 * m.kv_heads;
  Bf16* cache = &d.caches[layer * 2 * m.kv_heads * capacity * kHeadDim];

  norm_kernel<<<1, kThreads, 0, stream>>>(d.x, &m.attention_norm[layer * m.width], d.y, m.width,
                                          m.norm_epsilon);
  multiply(m.qkv, layer, d.y, d.qkv, all_heads * kHeadDim, m.width, stream);
  rope_kernel<<<all_heads, kHeadDim / 2, 0, stream>>>(d.qkv, cache, m, capacity, position);
  attention_kernel<<<m.heads, kThreads, 0, stream>>>(d.qkv, cache, d.y, m, capacity, position);
  multiply(m.attention_out, layer, d.y, d.qkv, m.width, m.width, stream);
  add_kernel<<<m.width / 64, 64, 0, stream>>>(d.x, d.qkv);

  norm_kernel<<<1, kThreads, 0, stream>>>(d.x, &m.mlp_norm[layer * m.width], d.y, m.width,
                                          m.norm_epsilon);
  multiply(m.gate, layer, d.y, d.gates, m.mlp_width, m.width, stream);
  multiply(m.up, layer, d.y, d.ups, m.mlp_width, m.width, stream);
  swiglu_kernel<<<m.mlp_width / 64, 64, 0, stream>>>(d.gates, d.ups);
  multiply(m.down, layer, d.gates, d.y, m.width, m.mlp_width, stream);
  add_kernel<<<m.width / 64, 64, 0, stream>>>(d.x, d.y);
}

// TODO: capture a step with logits and one without, as graphs. (About 20 lines.)
Decoder* create_decoder(Model model, Sequence sequence) {
  auto* decoder = new Decoder{};
  decoder->model = model;
  decoder->sequence = sequence;
  const auto allocate = [](Bf16*& array, int count) { cudaMalloc(&array, count * sizeof(Bf16)); };
  allocate(decoder->x, model.width);
  allocate(decoder->y, model.width);
  allocate(decoder->qkv, (model.heads + 2 * model.kv_heads) * kHeadDim);
  allocate(decoder->gates, model.mlp_width);
  allocate(decoder->ups, model.mlp_width);
  allocate(decoder->caches, model.layers * 2 * model.kv_heads * sequence.capacity * kHeadDim);
  return decoder;
}

void generate(Decoder* decoder, int cached, int known, int total, cudaStream_t stream) {
  const Decoder& d = *decoder;
  const Model& m = d.model;
  for (int position = cached; position < total - 1; ++position) {
    int* token = &d.sequence.tokens[position];
    embed_kernel<<<1, kThreads, 0, stream>>>(m.embedding, token, d.x, m.width);
    for (int layer = 0; layer < m.layers; ++layer) run_layer(d, layer, position, stream);
    if (position + 1 < known) continue;
    norm_kernel<<<1, kThreads, 0, stream>>>(d.x, m.final_norm, d.y, m.width, m.norm_epsilon);
    multiply(m.unembedding, 0, d.y, d.sequence.logits, m.vocabulary, m.width, stream);
    choose_kernel<<<1, 1024, 0, stream>>>(d.sequence.logits, m.vocabulary, token + 1);
  }
}

void destroy_decoder(Decoder* decoder) {
  const Decoder& d = *decoder;
  for (Bf16* array : {d.x, d.y, d.qkv, d.gates, d.ups, d.caches}) cudaFree(array);
  delete decoder;
}
