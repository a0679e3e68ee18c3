#pragma once

// The arrays of a Model, for the test and the demo.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "../support/bf16.hpp"
#include "api.hpp"
#include "base/parallel.hpp"

namespace kernelcraft {

struct WeightArray {
  const char* name;
  const __nv_bfloat16* Model::* pointer;
  std::size_t rows, cols;
  // Random weights lie up to `spread` from `middle`.
  float middle, spread;
};

// The spreads keep activations near 1, and give scores a standard deviation of about 2.
inline std::array<WeightArray, 10> weight_arrays(const Model& model) {
  const std::size_t layers = model.layers;
  const std::size_t width = model.width;
  const std::size_t mlp = model.mlp_width;
  const std::size_t vocabulary = model.vocabulary;
  const std::size_t qkv = std::size_t{kHeadDim} * (model.heads + 2 * model.kv_heads);
  const float unit = std::sqrt(3 / float(width));
  return {{{"embedding", &Model::embedding, vocabulary, width, 0, 1},
           {"attention_norm", &Model::attention_norm, layers, width, 1, 0.5F},
           {"qkv", &Model::qkv, layers * qkv, width, 0, 1.3F * unit},
           {"attention_out", &Model::attention_out, layers * width, width, 0, 0.7F * unit},
           {"mlp_norm", &Model::mlp_norm, layers, width, 1, 0.5F},
           {"gate", &Model::gate, layers * mlp, width, 0, unit},
           {"up", &Model::up, layers * mlp, width, 0, unit},
           {"down", &Model::down, layers * width, mlp, 0, std::sqrt(3 / float(mlp))},
           {"final_norm", &Model::final_norm, 1, width, 1, 0.5F},
           {"unembedding", &Model::unembedding, vocabulary, width, 0, unit}}};
}

inline std::vector<Bf16> random_weights(const WeightArray& array, std::uint64_t key) {
  std::vector<Bf16> weights(array.rows * array.cols);
  parallel_ranges(weights.size(), 1 << 18, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      weights[i] = nearest_bf16(array.middle + array.spread * signed_reals().at<float>(key, i));
    }
  });
  return weights;
}

// A model without its weights.
inline Model shaped(int layers, int heads, int kv_heads, int mlp_width, int vocabulary) {
  Model model{};
  model.layers = layers;
  model.width = heads * kHeadDim;
  model.heads = heads;
  model.kv_heads = kv_heads;
  model.mlp_width = mlp_width;
  model.vocabulary = vocabulary;
  model.norm_epsilon = 1e-5F;
  model.rope_theta = 100'000;
  return model;
}

}  // namespace kernelcraft
