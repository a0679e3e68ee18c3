#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime_api.h>

constexpr int kHeadDim = 64;
constexpr int kMostTokens = 512;

// A Llama. The weights are in device memory, and each matrix is row-major, as [out][in].
struct Model {
  int layers;
  int width;  // heads * kHeadDim
  int heads;
  int kv_heads;
  int mlp_width;
  int vocabulary;
  float norm_epsilon;
  float rope_theta;

  const __nv_bfloat16* embedding;       // [vocabulary][width]
  const __nv_bfloat16* attention_norm;  // [layers][width]
  const __nv_bfloat16* qkv;             // [layers][(heads + 2 * kv_heads) * kHeadDim][width]
  const __nv_bfloat16* attention_out;   // [layers][width][width]
  const __nv_bfloat16* mlp_norm;        // [layers][width]
  const __nv_bfloat16* gate;            // [layers][mlp_width][width]
  const __nv_bfloat16* up;              // [layers][mlp_width][width]
  const __nv_bfloat16* down;            // [layers][width][mlp_width]
  const __nv_bfloat16* final_norm;      // [width]
  const __nv_bfloat16* unembedding;     // [vocabulary][width]
};

// One text, in device memory.
struct Sequence {
  int* tokens;    // [capacity]
  float* logits;  // [vocabulary]
  int capacity;
};

// Whatever you need to continue one sequence. Your file defines it.
struct Decoder;

Decoder* create_decoder(Model model, Sequence sequence);

// The first `known` tokens are given, and earlier calls have run the first `cached` of them through
// the model. Appends the likeliest token until there are `total`, and leaves the last one's logits.
void generate(Decoder* decoder, int cached, int known, int total, cudaStream_t stream);

void destroy_decoder(Decoder* decoder);
