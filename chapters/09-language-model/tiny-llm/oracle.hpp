#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "api.hpp"

namespace kernelcraft {

struct Predictions {
  // For each token from `first` on, the logits of the one after it.
  std::vector<std::vector<float>> logits;
  double tolerance = 0;
};

// Runs a model whose weights are in host memory over these tokens.
Predictions predict(const Model& model, std::span<const int> tokens, std::size_t first);

}  // namespace kernelcraft
