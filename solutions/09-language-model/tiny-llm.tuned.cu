// tiny-llm, tuned: from compute capability 9.0 on, each kernel starts while those before it still
// run, and fetches all that does not depend on them. Then it has only its input left to wait for.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cfloat>
#include <cmath>

using Bf16 = __nv_bfloat16;

// What there is to tune.
constexpr int kWarps = 4;  // in a block of a product, each for two rows
constexpr int kWidthAhead =
    3;  // a warp holds so many times 256 columns of a row of the model's width
constexpr int kHiddenAhead = 6;  // and of a row of the MLP's
constexpr int kSlotsAhead = 6;   // keys and values that a team of the attention holds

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

// Lets the next kernel start. It will still wait for all of this one in wait_for_input().
__device__ void start_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Waits until the kernel before has ended. That has waited likewise, so all earlier ones have too.
// Until then, a kernel writes nothing, and reads only what was final when the step began.
__device__ void wait_for_input() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Eight BF16 numbers as they were loaded. The compiler leaves this load where it is written, and
// does not move it down to where its result is first used.
struct Packed {
  unsigned words[4] = {};

  __device__ void load(const Bf16* first) {
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "l"(first)
                 : "memory");
  }
  __device__ float operator[](int i) const {
    return __uint_as_float(i % 2 == 0 ? words[i / 2] << 16 : words[i / 2] & 0xFFFF0000);
  }
};

// Two rows of weights, whose first kAhead * 256 columns a warp loads before it has its input.
template <int kAhead, bool kIsNormed>
struct RowPair {
  const Bf16* rows[3];  // the third has the norm's gains
  int length;
  Packed held[kAhead][3];

  __device__ RowPair(const Bf16* first, const Bf16* second, const Bf16* gains, int cols)
      : rows{first, second, gains}, length(cols) {
    start_next_kernel();
    load(0);
  }

  __device__ static int column(int done, int turn) { return done + (turn * 32 + threadIdx.x) * 8; }

  __device__ void load(int done) {
#pragma unroll
    for (int turn = 0; turn < kAhead; ++turn) {
      const int col = column(done, turn);
      if (col >= length) continue;
      held[turn][0].load(&rows[0][col]);
      held[turn][1].load(&rows[1][col]);
      if (kIsNormed) held[turn][2].load(&rows[2][col]);
    }
  }

  // The norm's scale is the same for every term, so it can wait until the end.
  __device__ float2 times(const float* x, float epsilon = 0) {
    float2 sums{};
    float squares = 0;
    for (int done = 0; done < length; done += kAhead * 256) {
      if (done != 0) load(done);
      Eight<float> inputs[kAhead] = {};
#pragma unroll
      for (int turn = 0; turn < kAhead; ++turn) {
        if (column(done, turn) < length) inputs[turn] = eight_at(&x[column(done, turn)]);
      }
#pragma unroll
      for (int i = 0; i < kAhead * 8; ++i) {
        const float input = inputs[i / 8].at[i % 8];
        const float term = kIsNormed ? input * held[i / 8][2][i % 8] : input;
        sums.x += held[i / 8][0][i % 8] * term;
        sums.y += held[i / 8][1][i % 8] * term;
        squares += input * input;
      }
    }
    float scale = 1;
    if (kIsNormed)
      scale = rsqrtf(__fdividef(sum_over(32, squares), static_cast<float>(length)) + epsilon);
    return {sum_over(32, sums.x) * scale, sum_over(32, sums.y) * scale};
  }
};

using NormedPair = RowPair<kWidthAhead, true>;

__global__ void set_position_kernel(int* position, int value) { *position = value; }

// The first kernel of a step, with one block.
__global__ void embed_kernel(Decoder d) {
  start_next_kernel();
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
  NormedPair rows(row, &row[kHeadDim / 2 * m.width], &m.attention_norm[layer * m.width], m.width);
  float sine = 0;
  float cosine = 1;
  if (head < m.heads + m.kv_heads) {
    const float frequency = exp2f(log2f(m.rope_theta) * static_cast<float>(-2 * i) / kHeadDim);
    sincosf(static_cast<float>(position) * frequency, &sine, &cosine);
  }

  wait_for_input();
  const float2 pair = rows.times(d.x, m.norm_epsilon);
  if (threadIdx.x != 0) return;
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

// A block for each head. Teams of eight lanes take the slots in turn, kSlotsAhead at a time.
__global__ void attention_kernel(Decoder d, int layer) {
  constexpr int kTeams = kAttentionThreads / 8;
  constexpr int kWarpsOfBlock = kAttentionThreads / 32;
  __shared__ float2 warp_states[kWarpsOfBlock];  // the largest score, and the total
  __shared__ Eight<float> warp_sums[kWarpsOfBlock][8];
  start_next_kernel();
  const int team = threadIdx.x / 8;
  const int col = threadIdx.x % 8 * 8;
  const int kv_head = blockIdx.x / (d.model.heads / d.model.kv_heads);
  const Bf16* key_cache = &d.cache(layer, kv_head)[col];
  const Bf16* value_cache = &d.cache(layer, d.model.kv_heads + kv_head)[col];
  const int position = *d.position;

  Packed keys[kSlotsAhead];
  Packed values[kSlotsAhead];
  const auto load = [&](int first, int begin, int end) {
#pragma unroll
    for (int turn = 0; turn < kSlotsAhead; ++turn) {
      const int slot = first + turn * kTeams + team;
      if (slot < begin || slot >= end) continue;
      keys[turn].load(&key_cache[slot * kHeadDim]);
      values[turn].load(&value_cache[slot * kHeadDim]);
    }
  };
  load(0, 0, position);  // only this token's slot is still being written
  wait_for_input();
  const Eight<float> query = eight_at(&d.q[blockIdx.x * kHeadDim + col]);

  float largest = -FLT_MAX;  // so that a warp without a slot subtracts no infinity from another
  float total = 0;
  Eight<float> sums{};
  for (int first = 0; first <= position; first += kSlotsAhead * kTeams) {
    load(first, first == 0 ? position : first, position + 1);
    float scores[kSlotsAhead];
    float new_largest = largest;
#pragma unroll
    for (int turn = 0; turn < kSlotsAhead; ++turn) {
      float product = 0;
      for (int i = 0; i < 8; ++i) product += query.at[i] * keys[turn][i];
      product = sum_over(8, product) * rsqrtf(kHeadDim);
      scores[turn] = first + turn * kTeams + team <= position ? product : -INFINITY;
      new_largest = fmaxf(new_largest, scores[turn]);
    }
    // The four teams of a warp share one largest score, so that their sums can simply be added.
    for (const int step : {8, 16}) {
      new_largest = fmaxf(new_largest, __shfl_xor_sync(kAllLanes, new_largest, step));
    }
    const float fade = __expf(largest - new_largest);
    largest = new_largest;
    total *= fade;
    for (float& sum : sums.at) sum *= fade;
#pragma unroll
    for (int turn = 0; turn < kSlotsAhead; ++turn) {
      const float weight = __expf(scores[turn] - largest);
      total += weight;
      for (int i = 0; i < 8; ++i) sums.at[i] += weight * values[turn][i];
    }
  }
  for (const int step : {8, 16}) {
    total += __shfl_xor_sync(kAllLanes, total, step);
    for (float& sum : sums.at) sum += __shfl_xor_sync(kAllLanes, sum, step);
  }
  if (threadIdx.x % 32 == 0) warp_states[threadIdx.x / 32] = {largest, total};
  if (team % 4 == 0) warp_sums[threadIdx.x / 32][col / 8] = sums;
  __syncthreads();

  if (threadIdx.x >= kHeadDim) return;
  for (const float2 state : warp_states) largest = fmaxf(largest, state.x);
  float sum = 0;
  total = 0;
  for (int warp = 0; warp < kWarpsOfBlock; ++warp) {
    const float fade = __expf(warp_states[warp].x - largest);
    total += fade * warp_states[warp].y;
    sum += fade * warp_sums[warp][threadIdx.x / 8].at[threadIdx.x % 8];
  }
  d.attended[blockIdx.x * kHeadDim + threadIdx.x] = __fdividef(sum, total);
}

// x += matrix * input, which ends both halves of a layer.
template <int kAhead>
__global__ void add_product_kernel(const Bf16* matrix, const float* input, int length, float* x) {
  const Bf16* row = &matrix[2 * own_pair() * length];
  RowPair<kAhead, false> rows(row, &row[length], nullptr, length);
  float2* own = &reinterpret_cast<float2*>(x)[own_pair()];
  wait_for_input();
  const float2 old = threadIdx.x == 0 ? *own : float2{};
  const float2 pair = rows.times(input);
  if (threadIdx.x == 0) *own = {old.x + pair.x, old.y + pair.y};
}

// Norm, both products and the activation. A warp has the same row of gate and of up.
__global__ void swiglu_kernel(Decoder d, int layer) {
  const Model& m = d.model;
  const int start = (layer * m.mlp_width + own_pair()) * m.width;
  NormedPair rows(&m.gate[start], &m.up[start], &m.mlp_norm[layer * m.width], m.width);
  wait_for_input();
  const float2 pair = rows.times(d.x, m.norm_epsilon);
  if (threadIdx.x == 0) d.hidden[own_pair()] = __fdividef(pair.x, 1 + __expf(-pair.x)) * pair.y;
}

__global__ void logits_kernel(Decoder d) {
  const Model& m = d.model;
  const int first = 2 * own_pair();
  if (first >= m.vocabulary) return;
  const int second = min(first + 1, m.vocabulary - 1);
  NormedPair rows(&m.unembedding[first * m.width], &m.unembedding[second * m.width], m.final_norm,
                  m.width);
  wait_for_input();
  const float2 pair = rows.times(d.x, m.norm_epsilon);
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
  wait_for_input();
#pragma unroll 16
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
__global__ void skip_kernel(int* position) {
  wait_for_input();
  ++*position;
}

cudaGraphExec_t capture_step(const Decoder& d, bool writes) {
  const Model& m = d.model;
  const dim3 warps(32, kWarps);
  const auto blocks_for = [](int rows) { return (rows + 2 * kWarps - 1) / (2 * kWarps); };
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);

  cudaFuncAttributes image{};  // tells whether the kernels were compiled with their waits
  cudaFuncGetAttributes(&image, embed_kernel);
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const auto launch = [&](auto kernel, dim3 grid, dim3 block, auto... arguments) {
    const cudaLaunchConfig_t config{grid,   block,  0,
                                    stream, &early, image.ptxVersion >= 90 ? 1U : 0U};
    cudaLaunchKernelEx(&config, kernel, arguments...);
  };

  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  embed_kernel<<<1, 256, 0, stream>>>(d);
  for (int layer = 0; layer < m.layers; ++layer) {
    launch(qkv_kernel, blocks_for((m.heads + 2 * m.kv_heads) * kHeadDim), warps, d, layer);
    launch(attention_kernel, m.heads, kAttentionThreads, d, layer);
    launch(add_product_kernel<kWidthAhead>, blocks_for(m.width), warps,
           &m.attention_out[layer * m.width * m.width], d.attended, m.width, d.x);
    launch(swiglu_kernel, blocks_for(2 * m.mlp_width), warps, d, layer);
    launch(add_product_kernel<kHiddenAhead>, blocks_for(m.width), warps,
           &m.down[layer * m.width * m.mlp_width], d.hidden, m.mlp_width, d.x);
  }
  if (writes) {
    launch(logits_kernel, blocks_for(m.vocabulary), warps, d);
    launch(choose_kernel, 1, kChoosingThreads, d);
  } else {
    launch(skip_kernel, 1, 1, d.position);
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
