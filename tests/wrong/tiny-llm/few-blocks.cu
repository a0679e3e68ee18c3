// No graph: one cooperative kernel runs all the steps, with barriers of the grid between the
// operations. Like transformers, it rounds every result to BF16. It is right, but its few blocks
// leave most of the GPU idle.
// expect: speed: too slow

#include <cooperative_groups.h>
#include <cuda_bf16.h>

#include <cmath>

using Bf16 = __nv_bfloat16;

constexpr int kThreads = 128;
constexpr int kWidest = 8192;

struct Decoder {
  Model m;
  Sequence text;
  Bf16* memory;
};

__device__ float rounded(float value) { return Bf16(value); }

__device__ float over_warp(float value) {
  for (const int step : {1, 2, 4, 8, 16}) value += __shfl_xor_sync(~0U, value, step);
  return value;
}

// Copies a vector to shared memory, and with `gains` normalises it.
__device__ void stage(Bf16* to, const Bf16* from, int n, const Bf16* gains, float epsilon) {
  float squares = 0;
  for (int i = threadIdx.x % 32; gains != nullptr && i < n; i += 32)
    squares += float(from[i]) * float(from[i]);
  const float scale = 1 / sqrtf(over_warp(squares) / float(n) + epsilon);
  for (int i = threadIdx.x; i < n; i += kThreads) {
    to[i] = gains == nullptr ? float(from[i]) : rounded(float(from[i]) * scale) * float(gains[i]);
  }
  __syncthreads();
}

__device__ __noinline__ float dot(const Bf16* a, const Bf16* b, int n) {
  struct alignas(16) Eight {
    Bf16 at[8];
  };
  float sum = 0;
  for (int i = 0; i != n / 8; ++i) {
    const Eight left = reinterpret_cast<const Eight*>(a)[i];
    const Eight right = reinterpret_cast<const Eight*>(b)[i];
    for (int e = 0; e != 8; ++e) sum += float(left.at[e]) * float(right.at[e]);
  }
  return sum;
}

__global__ void run(Decoder d, int cached, int known, int total) {
  __shared__ __align__(16) Bf16 in[kWidest];
  __shared__ float scores[kMostTokens];
  const auto grid = cooperative_groups::this_grid();
  const Model& m = d.m;
  const int me = blockIdx.x * kThreads + threadIdx.x;
  const int all = gridDim.x * kThreads;
  const int w = m.width;
  const int qkv_rows = w + 2 * m.kv_heads * kHeadDim;
  Bf16* x = d.memory;
  Bf16* y = x + kWidest;

  for (int p = cached; p != total - 1; ++p) {
    for (int i = me; i < w; i += all) x[i] = m.embedding[d.text.tokens[p] * w + i];
    grid.sync();
    for (int l = 0; l != m.layers; ++l) {
      Bf16* history = y + kWidest + l * d.text.capacity * qkv_rows;  // q, k and v of each token
      stage(in, x, w, m.attention_norm + l * w, m.norm_epsilon);
      for (int pair = me; pair < qkv_rows / 2; pair += all) {
        const int r = pair / 32 * 64 + pair % 32;
        const float a = rounded(dot(m.qkv + (l * qkv_rows + r) * w, in, w));
        const float b = rounded(dot(m.qkv + (l * qkv_rows + r + 32) * w, in, w));
        const bool turns = pair / 32 < m.heads + m.kv_heads;
        const float angle = turns ? float(p) / powf(m.rope_theta, float(pair % 32) / 32) : 0;
        const float c = rounded(cosf(angle));
        const float s = rounded(sinf(angle));
        history[p * qkv_rows + r] = rounded(a * c) - rounded(b * s);
        history[p * qkv_rows + r + 32] = rounded(b * c) + rounded(a * s);
      }
      grid.sync();
      for (int h = blockIdx.x; h < m.heads; h += gridDim.x) {
        const Bf16* keys = history + w + h * m.kv_heads / m.heads * 64;
        for (int j = threadIdx.x; j <= p; j += kThreads) {
          scores[j] = rounded(dot(history + p * qkv_rows + h * 64, keys + j * qkv_rows, 64) / 8);
        }
        __syncthreads();
        if (threadIdx.x < 64) {
          float top = -INFINITY;
          for (int j = threadIdx.x % 32; j <= p; j += 32) top = fmaxf(top, scores[j]);
          for (const int step : {1, 2, 4, 8, 16}) top = fmaxf(top, __shfl_xor_sync(~0U, top, step));
          float weights = 0;
          float sum = 0;
          for (int j = 0; j != p + 1; ++j) {
            const float weight = rounded(__expf(scores[j] - top));
            weights += weight;
            sum += weight * float(keys[j * qkv_rows + m.kv_heads * 64 + threadIdx.x]);
          }
          y[h * 64 + threadIdx.x] = sum / weights;
        }
        __syncthreads();
      }
      const auto add = [&](const Bf16* matrices, int n) {
        grid.sync();
        stage(in, y, n, nullptr, 1);
        for (int r = me; r < w; r += all)
          x[r] = float(x[r]) + rounded(dot(matrices + (l * w + r) * n, in, n));
        grid.sync();
      };
      add(m.attention_out, w);
      stage(in, x, w, m.mlp_norm + l * w, m.norm_epsilon);
      for (int r = me; r < m.mlp_width; r += all) {
        const float gate = rounded(dot(m.gate + (l * m.mlp_width + r) * w, in, w));
        y[r] = rounded(gate / (1 + expf(-gate))) *
               rounded(dot(m.up + (l * m.mlp_width + r) * w, in, w));
      }
      add(m.down, m.mlp_width);
    }
    if (p + 1 < known) continue;

    stage(in, x, w, m.final_norm, m.norm_epsilon);
    for (int r = me; r < m.vocabulary; r += all)
      d.text.logits[r] = dot(m.unembedding + r * w, in, w);
    grid.sync();
    if (me / 32 == 0) {
      int best = 0;
      for (int r = me; r < m.vocabulary; r += 32)
        best = d.text.logits[r] > d.text.logits[best] ? r : best;
      for (const int step : {1, 2, 4, 8, 16}) {
        const int other = __shfl_xor_sync(~0U, best, step);
        const int early = min(best, other);
        const int late = max(best, other);
        best = d.text.logits[late] > d.text.logits[early] ? late : early;
      }
      if (me == 0) d.text.tokens[p + 1] = best;
    }
    grid.sync();
  }
}

Decoder* create_decoder(Model model, Sequence sequence) {
  auto* decoder = new Decoder{model, sequence, nullptr};
  const int history =
      model.layers * sequence.capacity * (model.heads + 2 * model.kv_heads) * kHeadDim;
  cudaMalloc(&decoder->memory, (2 * kWidest + history) * sizeof(Bf16));
  return decoder;
}

void generate(Decoder* decoder, int cached, int known, int total, cudaStream_t stream) {
  void* arguments[] = {decoder, &cached, &known, &total};
  const int blocks = decoder->m.heads == 1 ? 2 : 8;
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(run), blocks, kThreads, arguments, 0, stream);
}

void destroy_decoder(Decoder* decoder) {
  cudaFree(decoder->memory);
  delete decoder;
}
