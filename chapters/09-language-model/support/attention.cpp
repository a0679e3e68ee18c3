#include "attention.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <utility>

#include "tensor_work.hpp"

namespace kernelcraft {

std::size_t AttentionShape::products() const {
  std::size_t pairs = 0;
  for (const int length : lengths) pairs += tokens * length - tokens * (tokens - 1) / 2;
  return 2 * pairs * heads * head_dim;
}

Cache::Cache(Problem& problem, const std::string& name, const AttentionShape& shape, Values values)
    : values_(values) {
  const Shape rows{shape.batch() * shape.kv_heads * shape.capacity, shape.head_dim};
  if (std::cmp_equal(std::ranges::min(shape.lengths), shape.capacity)) {
    full_.emplace(problem, name, rows, values);
    return;
  }
  partial_.emplace(problem, name, rows, [shape, values](std::uint64_t key, std::size_t index) {
    const std::size_t row = index / shape.head_dim;
    const int length = shape.lengths[row / (shape.kv_heads * shape.capacity)];
    return std::cmp_less(row % shape.capacity, length) ? values.at<Bf16>(key, index)
                                                       : nearest_bf16(NAN);
  });
}

Attention::Attention(const std::string& description, AttentionShape shape, const Scene& scene)
    : Problem(description + scene.name),
      size(std::move(shape)),
      q(*this, "q", {size.query_rows(), size.head_dim}, scene.queries),
      keys(*this, "keys", size, scene.keys),
      values(*this, "values", size, scene.values),
      out(*this, "out", {size.query_rows(), size.head_dim}) {}

std::vector<Approximately> Attention::attend(std::size_t row) const {
  const std::size_t dim = size.head_dim;
  const std::size_t sequence = row / size.heads / size.tokens;
  const std::size_t kv_head = row % size.heads / (size.heads / size.kv_heads);
  const std::size_t first = (sequence * size.kv_heads + kv_head) * size.capacity * dim;

  std::vector<double> query(dim);
  for (std::size_t d = 0; d < dim; ++d) query[d] = q(row, d) / std::sqrt(double(dim));
  std::vector<double> scores(size.visible_to(row));
  for (std::size_t j = 0; j < scores.size(); ++j) {
    for (std::size_t d = 0; d < dim; ++d) scores[j] += query[d] * keys[first + j * dim + d];
  }
  const auto [lowest, highest] = std::ranges::minmax(scores);

  double total = 0;
  std::vector<double> sums(dim);
  std::vector<double> magnitudes(dim);
  for (std::size_t j = 0; j < scores.size(); ++j) {
    const double weight = std::exp(scores[j] - highest);
    total += weight;
    for (std::size_t d = 0; d < dim; ++d) {
      const double term = weight * values[first + j * dim + d];
      sums[d] += term;
      magnitudes[d] += std::abs(term);
    }
  }

  // A weight may be off by its rounding to BF16, by 32 roundings of a float as large as the scores,
  // which the exponential makes a relative error, and by one rounding for each addition. That
  // moves the weighted sum by this share of its terms, and the total by this share of itself.
  const double largest = std::max(highest, -lowest);
  const double share = kBf16Rounding + (64 + 32 * largest + double(scores.size())) * kFloatRounding;
  // Weights of 1 and their sums are exact. What remains is the merging of partial results.
  const double share_of_terms = largest == 0 ? 64 * kFloatRounding : share;
  // A weight below the normal numbers has few bits left, or is flushed to 0. No value is above 1.
  const double underflow = double(scores.size()) * std::numeric_limits<float>::min();
  std::vector<Approximately> results(dim);
  for (std::size_t d = 0; d < dim; ++d) {
    const double error = share_of_terms * magnitudes[d] + share * std::abs(sums[d]) + underflow;
    results[d] = {sums[d] / total, error / (total * (1 - share))};
  }
  return results;
}

Fault Attention::verify() const {
  static std::atomic<std::size_t> verifications;
  const std::size_t number = ++verifications;
  const SpotCheck checked(size.products(), random_number());
  return out.compare_rounded([&](std::size_t row, std::size_t col) {
    if (!checked.has(row)) return kAnyFiniteNumber;
    // A thread is asked for the elements of a row one after another.
    thread_local std::pair<std::size_t, std::size_t> known;
    thread_local std::vector<Approximately> results;
    if (known != std::pair(number, row)) results = attend(row);
    known = {number, row};
    return results[col];
  });
}

}  // namespace kernelcraft
