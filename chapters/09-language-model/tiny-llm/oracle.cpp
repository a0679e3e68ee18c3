#include "oracle.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "../support/bf16.hpp"
#include "base/parallel.hpp"

namespace kernelcraft {
namespace {

using Row = std::vector<float>;
using Rows = std::vector<Row>;  // one for each token

constexpr std::size_t kHead = kHeadDim;

// In independent sums, for which the compiler can use vector instructions.
float dot(const float* a, const float* b, std::size_t length) {
  std::array<float, 16> sums{};
  for (std::size_t i = 0; i < length; i += sums.size()) {
    for (std::size_t j = 0; j < sums.size(); ++j) sums[j] += a[i + j] * b[i + j];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

Row row_of(const __nv_bfloat16* matrix, std::size_t row, std::size_t length) {
  const auto* first = reinterpret_cast<const Bf16*>(matrix) + row * length;
  return {first, first + length};
}

// The forward pass, for all tokens at once. If it `rounds`, every step rounds its results to BF16.
struct Pass {
  const Model& model;
  bool rounds;

  float kept(double value) const { return rounds ? nearest_bf16(value) : float(value); }

  Rows normed(Rows x, const __nv_bfloat16* norms, std::size_t layer) const {
    const Row gains = row_of(norms, layer, model.width);
    for (Row& row : x) {
      const double mean_square = dot(row.data(), row.data(), row.size()) / double(row.size());
      const double scale = 1 / std::sqrt(mean_square + model.norm_epsilon);
      for (std::size_t i = 0; i < row.size(); ++i) row[i] = kept(kept(row[i] * scale) * gains[i]);
    }
    return x;
  }

  Rows projected(const Rows& x, const __nv_bfloat16* matrices, std::size_t layer,
                 std::size_t outputs) const {
    Rows y(x.size(), Row(outputs));
    parallel_ranges(outputs, 64, [&](std::size_t begin, std::size_t end) {
      for (std::size_t out = begin; out < end; ++out) {
        const Row weights = row_of(matrices, layer * outputs + out, x.front().size());
        for (std::size_t t = 0; t < x.size(); ++t) {
          y[t][out] = kept(dot(weights.data(), x[t].data(), weights.size()));
        }
      }
    });
    return y;
  }

  template <class Operation>
  Rows combined(Rows a, const Rows& b, Operation operation) const {
    for (std::size_t t = 0; t < a.size(); ++t) {
      for (std::size_t i = 0; i < a[t].size(); ++i) a[t][i] = kept(operation(a[t][i], b[t][i]));
    }
    return a;
  }

  Rows rotated(Rows qkv) const {
    const std::size_t end = (model.heads + model.kv_heads) * kHead;
    for (std::size_t t = 0; t < qkv.size(); ++t) {
      for (std::size_t i = 0; i < kHead / 2; ++i) {
        const double angle = double(t) * std::pow(model.rope_theta, -2 * double(i) / kHead);
        const double cosine = kept(std::cos(angle));
        const double sine = kept(std::sin(angle));
        for (std::size_t at = i; at < end; at += kHead) {
          const double a = qkv[t][at];
          const double b = qkv[t][at + kHead / 2];
          qkv[t][at] = kept(a * cosine - b * sine);
          qkv[t][at + kHead / 2] = kept(b * cosine + a * sine);
        }
      }
    }
    return qkv;
  }

  Rows attended(const Rows& qkv) const {
    Rows y(qkv.size(), Row(model.width));
    parallel_for(model.heads, [&](std::size_t head) {
      const std::size_t key = (model.heads + head / (model.heads / model.kv_heads)) * kHead;
      const std::size_t value = key + model.kv_heads * kHead;
      for (std::size_t t = 0; t < qkv.size(); ++t) {
        Row weights(t + 1);
        for (std::size_t j = 0; j <= t; ++j) {
          weights[j] = kept(dot(&qkv[t][head * kHead], &qkv[j][key], kHead) / std::sqrt(kHead));
        }
        const float largest = std::ranges::max(weights);
        for (float& weight : weights) weight = std::exp(weight - largest);
        const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
        std::array<float, kHead> sums{};
        for (std::size_t j = 0; j <= t; ++j) {
          const float share = kept(weights[j] / total);
          for (std::size_t d = 0; d < kHead; ++d) sums[d] += share * qkv[j][value + d];
        }
        for (std::size_t d = 0; d < kHead; ++d) y[t][head * kHead + d] = kept(sums[d]);
      }
    });
    return y;
  }

  // What the unembedding is applied to.
  Rows final_states(std::span<const int> tokens) const {
    const auto swiglu = [&](double gate, double up) {
      return kept(gate / (1 + std::exp(-gate))) * up;
    };
    const std::size_t qkv_rows = (model.heads + 2 * model.kv_heads) * kHead;
    Rows x;
    for (const int token : tokens) x.push_back(row_of(model.embedding, token, model.width));
    for (int layer = 0; layer < model.layers; ++layer) {
      Rows y = projected(normed(x, model.attention_norm, layer), model.qkv, layer, qkv_rows);
      y = projected(attended(rotated(y)), model.attention_out, layer, model.width);
      x = combined(x, y, std::plus());
      y = normed(x, model.mlp_norm, layer);
      y = combined(projected(y, model.gate, layer, model.mlp_width),
                   projected(y, model.up, layer, model.mlp_width), swiglu);
      x = combined(x, projected(y, model.down, layer, model.width), std::plus());
    }
    return normed(x, model.final_norm, 0);
  }
};

}  // namespace

// A worst-case bound on roundings would accept anything after a few layers. So the oracle measures
// them on this very model and text, with a second pass that rounds wherever an answer may. The
// unembedding has independent weights of variance 1 / width, so the root mean square of a state's
// error is the standard deviation of its logits' errors. The largest of 65,536 such errors is about
// 4.5 of those, and the rest of the factor allows for an answer whose roundings fall less luckily.
Predictions predict(const Model& model, std::span<const int> tokens, std::size_t first) {
  constexpr double kDeviations = 12;
  const Pass precise{model, false};
  Rows states = precise.final_states(tokens);
  const Rows errors =
      precise.combined(Pass{model, true}.final_states(tokens), states, std::minus());
  double deviation = kBf16Rounding;
  for (const Row& row : errors) {
    deviation = std::max(deviation,
                         std::sqrt(dot(row.data(), row.data(), row.size()) / double(row.size())));
  }
  states.erase(states.begin(), states.begin() + std::ptrdiff_t(first));
  return {precise.projected(states, model.unembedding, 0, model.vocabulary),
          kDeviations * deviation};
}

}  // namespace kernelcraft
