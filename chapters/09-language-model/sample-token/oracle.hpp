#pragma once

// Which tokens a right answer can draw from one row of logits.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "../support/bf16.hpp"

namespace kernelcraft {

struct Settings {
  float temperature = 1;
  std::size_t top_k = 1;
  float top_p = 1;
};

class Ranking {
 public:
  Ranking(std::span<const Bf16> logits, Settings settings) : tokens_(logits.size()) {
    std::iota(tokens_.begin(), tokens_.end(), 0);
    std::erase_if(tokens_, [&](int token) { return std::isinf(float{logits[token]}); });
    const bool is_greedy = settings.temperature == 0;
    const std::size_t count = is_greedy ? 1 : std::min(settings.top_k, tokens_.size());
    std::ranges::partial_sort(tokens_, tokens_.begin() + std::ptrdiff_t(count), {},
                              [&](int token) { return std::pair(-float{logits[token]}, token); });
    tokens_.resize(count);

    const double largest = logits[tokens_[0]];
    const double temperature = is_greedy ? 1 : settings.temperature;
    for (const int token : tokens_) {
      sums_.push_back((sums_.empty() ? 0 : sums_.back()) +
                      std::exp((logits[token] - largest) / temperature));
    }
    // Two sums are compared. Each term of either costs an addition, and its own error, which is
    // at most three roundings of the first weight. An answer that divides by the temperature before
    // it subtracts the largest logit rounds exponents of that size as well.
    const double roundings = 8.0 * double(count) + 8 * std::abs(largest) / temperature + 32;
    slack_ = roundings * kFloatRounding * sums_.back();

    const double wanted = settings.top_p * sums_.back();
    earliest_end_ = first_above(wanted - slack_);
    latest_end_ = first_above(wanted + slack_);
  }

  // A uniform number at which the draw passes from one token to the next, near `uniform`.
  float border_near(double uniform) const {
    const std::size_t rank = first_above(uniform * sums_[earliest_end_]);
    return rank < earliest_end_ ? std::min(float(sums_[rank] / sums_[earliest_end_]), kBelowOne)
                                : 0;
  }

  Fault judge(int found, double uniform) const {
    const auto rank = std::size_t(std::ranges::find(tokens_, found) - tokens_.begin());
    for (std::size_t last = std::max(rank, earliest_end_); last <= latest_end_; ++last) {
      const double goal = uniform * sums_[last];
      if (first_above(goal - slack_) <= rank && rank <= first_above(goal + slack_)) return {};
    }
    const std::size_t expected = first_above(uniform * sums_[earliest_end_]);
    return fmt::format(
        "should be {}, which has rank {}, but is {}, which {}.\nThe uniform number is {}. top_k "
        "and the masks leave {} tokens, and top_p leaves {} of those.",
        tokens_[expected], expected, found,
        rank < tokens_.size() ? fmt::format("has rank {}", rank)
                              : std::string("is masked or not among the first top_k"),
        float(uniform), tokens_.size(), earliest_end_ + 1);
  }

  static constexpr float kBelowOne = 1 - 0x1p-24F;

 private:
  // The first rank whose running sum exceeds `goal`, or else the last.
  std::size_t first_above(double goal) const {
    return std::upper_bound(sums_.begin(), sums_.end() - 1, goal) - sums_.begin();
  }

  std::vector<int> tokens_;   // by rank, and only those that top_k keeps and no mask excludes
  std::vector<double> sums_;  // of their weights, up to each
  double slack_ = 0;          // how far rounding can move one side of a comparison
  // Rounding decides at which of the ranks between these two top_p ends its run.
  std::size_t earliest_end_ = 0;
  std::size_t latest_end_ = 0;
};

}  // namespace kernelcraft
