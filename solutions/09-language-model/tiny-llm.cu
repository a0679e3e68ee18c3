// tiny-llm: five kernels for each layer, since the products do the work of the small kernels around
// them. A whole step is one graph, which finds its position in device memory.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

using Bf16 = __nv_bfloat16;

constexpr int kWarps = 4;  // in a block of a product, each for two rows
constexpr int kAttentionThreads = 256;
constexpr int kChoosingThreads = 1024;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

// Every kernel gets a copy.
struct Decoder {
  Model model;
  Sequence sequence;
  int* position;
  float* x;         // the residual stream
  float* q;         // the rotated queries
  float* attended;  // what attention makes of them
  float* hidden;    // the MLP's
  Bf16* caches;     // [layers][2 * kv_heads][capacity][kHeadDim], with the keys first
  cudaGraphExec_t reading_step;
  cudaGraphExec_t writing_step;

  __device__ Bf16* cache(int layer, int head) const {
    return &caches[(layer * 2 * model.kv_heads + head) * sequence.capacity * kHeadDim];
  }
};

template <class T>
struct alignas(16) Eight {
  T at[8];
};

template <class T>
__device__ Eight<T> eight_at(const T* first) {
  return *reinterpret_cast<const Eight<T>*>(first);
}

// Over `lanes` neighbouring lanes.
__device__ float sum_over(int lanes, float value) {
  for (int step = lanes / 2; step > 0; step /= 2) value += __shfl_xor_sync(kAllLanes, value, step);
  return value;
}

__device__ int own_pair() { return blockIdx.x * kWarps + threadIdx.y; }

// A warp multiplies two rows by x, or with `gains` by its RMS norm. The norm's scale is the same
// for every term, so it can wait until the end, and the squares are summed on the way.
__device__ float2 dot_pair(const Bf16* first, const Bf16* second, const float* x, int length,
                           const Bf16* gains = nullptr, float epsilon = 0) {
  float2 sums{};
  float squares = 0;
  for (int col = threadIdx.x * 8; col < length; col += 32 * 8) {
    const Eight<Bf16> a = eight_at(&first[col]);
    const Eight<Bf16> b = eight_at(&second[col]);
    const Eight<float> inputs = eight_at(&x[col]);
    const Eight<Bf16> factors = gains != nullptr ? eight_at(&gains[col]) : Eight<Bf16>{};
    for (int i = 0; i < 8; ++i) {
      const float input = gains != nullptr ? inputs.at[i] * float{factors.at[i]} : inputs.at[i];
      sums.x += float{a.at[i]} * input;
      sums.y += float{b.at[i]} * input;
      squares += inputs.at[i] * inputs.at[i];
    }
  }
  float scale = 1;
  if (gains != nullptr)
    scale = rsqrtf(sum_over(32, squares) / static_cast<float>(length) + epsilon);
  return {sum_over(32, sums.x) * scale, sum_over(32, sums.y) * scale};
}

__global__ void set_position_kernel(int* position, int value) { *position = value; }

// The first kernel of a step, with one block.
__global__ void embed_kernel(Decoder d) {
  const Bf16* row = &d.model.embedding[d.sequence.tokens[*d.position] * d.model.width];
  for (int i = threadIdx.x; i < d.model.width; i += blockDim.x) d.x[i] = row[i];
}

// Norm, product, rotation and cache. A warp's two rows are those that rotate together.
__global__ void qkv_kernel(Decoder d, int layer) {
  const Model& m = d.model;
  const int head = own_pair() / (kHeadDim / 2);
  const int i = own_pair() % (kHeadDim / 2);
  const int position = *d.position;
  const Bf16* row = &m.qkv[((layer * (m.heads + 2 * m.kv_heads) + head) * kHeadDim + i) * m.width];
  const float2 pair = dot_pair(row, &row[kHeadDim / 2 * m.width], d.x, m.width,
                               &m.attention_norm[layer * m.width], m.norm_epsilon);
  if (threadIdx.x != 0) return;

  float sine = 0;
  float cosine = 1;
  if (head < m.heads + m.kv_heads) {
    const float frequency = exp2f(log2f(m.rope_theta) * static_cast<float>(-2 * i) / kHeadDim);
    sincosf(static_cast<float>(position) * frequency, &sine, &cosine);
  }
  const auto store = [&](auto* to) {
    to[i] = pair.x * cosine - pair.y * sine;
    to[i + kHeadDim / 2] = pair.y * cosine + pair.x * sine;
  };
  if (head < m.heads) {
    store(&d.q[head * kHeadDim]);
  } else {
    store(&d.cache(layer, head - m.heads)[position * kHeadDim]);
  }
}

// A block for each head. Teams of eight lanes take the slots in turn, each with an online softmax
// of its own, and are merged like the splits of decode-attention.
__global__ void attention_kernel(Decoder d, int layer) {
  constexpr int kTeams = kAttentionThreads / 8;
  __shared__ float team_largest[kTeams];
  __shared__ float team_totals[kTeams];
  __shared__ Eight<float> team_sums[kTeams][8];
  const int team = threadIdx.x / 8;
  const int col = threadIdx.x % 8 * 8;
  const int kv_head = blockIdx.x / (d.model.heads / d.model.kv_heads);
  const Bf16* keys = &d.cache(layer, kv_head)[col];
  const Bf16* values = &d.cache(layer, d.model.kv_heads + kv_head)[col];
  const Eight<float> query = eight_at(&d.q[blockIdx.x * kHeadDim + col]);
  const int position = *d.position;

  float largest = -INFINITY;
  float total = 0;
  Eight<float> sums{};
  for (int first = 0; first <= position; first += kTeams) {
    // A team without a slot must still take part in the shuffles.
    const int slot = min(first + team, position);
    const Eight<Bf16> key = eight_at(&keys[slot * kHeadDim]);
    const Eight<Bf16> value = eight_at(&values[slot * kHeadDim]);
    float score = 0;
    for (int i = 0; i < 8; ++i) score += query.at[i] * float{key.at[i]};
    score = sum_over(8, score) * rsqrtf(kHeadDim);

    const float new_largest = fmaxf(largest, score);
    const float fade = __expf(largest - new_largest);
    const float weight = slot == first + team ? __expf(score - new_largest) : 0;
    largest = new_largest;
    total = total * fade + weight;
    for (int i = 0; i < 8; ++i) sums.at[i] = sums.at[i] * fade + weight * float{value.at[i]};
  }
  if (col == 0) {
    team_largest[team] = largest;
    team_totals[team] = total;
  }
  team_sums[team][col / 8] = sums;
  __syncthreads();

  if (threadIdx.x >= kHeadDim) return;
  for (const float each : team_largest) largest = fmaxf(largest, each);
  float sum = 0;
  total = 0;
  for (int other = 0; other < kTeams; ++other) {
    const float fade = __expf(team_largest[other] - largest);
    total += fade * team_totals[other];
    sum += fade * team_sums[other][threadIdx.x / 8].at[threadIdx.x % 8];
  }
  d.attended[blockIdx.x * kHeadDim + threadIdx.x] = sum / total;
}

// x += matrix * input, which ends both halves of a layer.
__global__ void add_product_kernel(const Bf16* matrix, const float* input, int length, float* x) {
  const int row = 2 * own_pair();
  const float2 pair = dot_pair(&matrix[row * length], &matrix[(row + 1) * length], input, length);
  if (threadIdx.x != 0) return;
  x[row] += pair.x;
  x[row + 1] += pair.y;
}

// Norm, both products and the activation. A warp has the same row of gate and of up.
__global__ void swiglu_kernel(Decoder d, int layer) {
  const Model& m = d.model;
  const int start = (layer * m.mlp_width + own_pair()) * m.width;
  const float2 pair = dot_pair(&m.gate[start], &m.up[start], d.x, m.width,
                               &m.mlp_norm[layer * m.width], m.norm_epsilon);
  if (threadIdx.x == 0) d.hidden[own_pair()] = pair.x / (1 + __expf(-pair.x)) * pair.y;
}

__global__ void logits_kernel(Decoder d) {
  const Model& m = d.model;
  const int first = 2 * own_pair();
  if (first >= m.vocabulary) return;
  const int second = min(first + 1, m.vocabulary - 1);
  const float2 pair = dot_pair(&m.unembedding[first * m.width], &m.unembedding[second * m.width],
                               d.x, m.width, m.final_norm, m.norm_epsilon);
  if (threadIdx.x != 0) return;
  d.sequence.logits[first] = pair.x;
  d.sequence.logits[second] = pair.y;
}

struct Choice {
  float logit;
  int token;

  __device__ void consider(Choice other) {
    if (other.logit > logit || (other.logit == logit && other.token < token)) *this = other;
  }
  __device__ void agree_in_warp() {
    for (int step = 16; step > 0; step /= 2) {
      consider({__shfl_xor_sync(kAllLanes, logit, step), __shfl_xor_sync(kAllLanes, token, step)});
    }
  }
};

// The last kernel of a step that writes a token, with one block.
__global__ void choose_kernel(Decoder d) {
  __shared__ Choice of_warps[kChoosingThreads / 32];
  Choice best{-INFINITY, 0};
  for (int token = threadIdx.x; token < d.model.vocabulary; token += kChoosingThreads) {
    best.consider({d.sequence.logits[token], token});
  }
  best.agree_in_warp();
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = best;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  best = of_warps[threadIdx.x];
  best.agree_in_warp();
  if (threadIdx.x == 0) d.sequence.tokens[++*d.position] = best.token;
}

// The last kernel of a step whose next token is given.
__global__ void skip_kernel(int* position) { ++*position; }

cudaGraphExec_t capture_step(const Decoder& d, bool writes) {
  const Model& m = d.model;
  const dim3 warps(32, kWarps);
  const auto blocks_for = [](int rows) { return (rows + 2 * kWarps - 1) / (2 * kWarps); };
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);

  embed_kernel<<<1, 256, 0, stream>>>(d);
  for (int layer = 0; layer < m.layers; ++layer) {
    qkv_kernel<<<blocks_for((m.heads + 2 * m.kv_heads) * kHeadDim), warps, 0, stream>>>(d, layer);
    attention_kernel<<<m.heads, kAttentionThreads, 0, stream>>>(d, layer);
    add_product_kernel<<<blocks_for(m.width), warps, 0, stream>>>(
        &m.attention_out[layer * m.width * m.width], d.attended, m.width, d.x);
    swiglu_kernel<<<blocks_for(2 * m.mlp_width), warps, 0, stream>>>(d, layer);
    add_product_kernel<<<blocks_for(m.width), warps, 0, stream>>>(
        &m.down[layer * m.width * m.mlp_width], d.hidden, m.mlp_width, d.x);
  }
  if (writes) {
    logits_kernel<<<blocks_for(m.vocabulary), warps, 0, stream>>>(d);
    choose_kernel<<<1, kChoosingThreads, 0, stream>>>(d);
  } else {
    skip_kernel<<<1, 1, 0, stream>>>(d.position);
  }

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t step = nullptr;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&step, graph);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  return step;
}

Decoder* create_decoder(Model model, Sequence sequence) {
  Decoder d{};
  d.model = model;
  d.sequence = sequence;
  const auto allocate = [](auto*& array, int count) { cudaMalloc(&array, count * sizeof *array); };
  allocate(d.position, 1);
  allocate(d.x, model.width);
  allocate(d.q, model.width);
  allocate(d.attended, model.width);
  allocate(d.hidden, model.mlp_width);
  allocate(d.caches, model.layers * 2 * model.kv_heads * sequence.capacity * kHeadDim);
  d.reading_step = capture_step(d, false);
  d.writing_step = capture_step(d, true);
  return new Decoder(d);
}

void generate(Decoder* decoder, int cached, int known, int total, cudaStream_t stream) {
  set_position_kernel<<<1, 1, 0, stream>>>(decoder->position, cached);
  for (int next = cached + 1; next < total; ++next) {
    cudaGraphLaunch(next < known ? decoder->reading_step : decoder->writing_step, stream);
  }
}

void destroy_decoder(Decoder* decoder) {
  cudaGraphExecDestroy(decoder->reading_step);
  cudaGraphExecDestroy(decoder->writing_step);
  cudaFree(decoder->position);
  for (float* array : {decoder->x, decoder->q, decoder->attended, decoder->hidden}) cudaFree(array);
  cudaFree(decoder->caches);
  delete decoder;
}
