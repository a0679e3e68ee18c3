#pragma once

// The inputs and the oracle of both attention exercises.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "bf16.hpp"
#include "harness/problem.hpp"

namespace kernelcraft {

inline constexpr Values kUpToOne{-127, 255, 0x1p-7F};

// What the queries and keys are like. All are small multiples of a power of two, so a float holds
// each dot product exactly.
struct Scene {
  const char* name;
  Values queries;
  Values keys;
  Values values = kUpToOne;
};

inline constexpr Values kNearSixteen{120, 17, 0x1p-3F};

// Scores have a standard deviation of 2.7, so a few keys stand out however many there are.
inline constexpr Scene kUsualScores{"", {-127, 255, 0x1p-4F}, kUpToOne};
// Every weight is exactly 1, so the tolerance is small enough to show one lost key in 65,536.
inline constexpr Scene kEqualScores{", all scores 0", {0, 1, 1}, kUpToOne};
inline constexpr Scene kHighScores{", all scores near 250", {0, 128, 0x1p-5F}, kNearSixteen};
inline constexpr Scene kLowScores{", all scores near -250", {-127, 128, 0x1p-5F}, kNearSixteen};
// With heads of width 128. A large negative number in place of -infinity is no mask here.
inline constexpr Scene kLowestScores{", all scores near -900", {-175, 31, 0x1p-5F}, kNearSixteen};
// Where the key that stands out has a value of 0, the result comes from weights that underflow.
inline constexpr Scene kSteepScores{
    ", scores hundreds apart", {-127, 255, 4}, kUpToOne, {-1, 3, 1}};

struct AttentionShape {
  std::size_t heads, kv_heads, head_dim, capacity;
  std::vector<int> lengths;  // for each sequence, the keys in its cache
  std::size_t tokens = 1;    // queries of each head. They belong to the last of those keys

  std::size_t batch() const { return lengths.size(); }
  std::size_t query_rows() const { return batch() * tokens * heads; }
  // The keys that a row of q attends to.
  std::size_t visible_to(std::size_t row) const {
    return lengths[row / heads / tokens] - tokens + row / heads % tokens + 1;
  }
  // The multiply-adds that no answer can avoid.
  std::size_t products() const;
};

// Keys or values, with NaN in the slots that no token has filled yet.
class Cache {
 public:
  Cache(Problem& problem, const std::string& name, const AttentionShape& shape, Values values);

  const __nv_bfloat16* elements() const { return full_ ? full_->elements() : partial_->elements(); }
  // For filled slots only.
  float operator[](std::size_t index) const {
    return full_ ? (*full_)[index] : values_.at<Bf16>(partial_->key(), index);
  }

 private:
  struct Partial : Bf16Computed {
    using Bf16Computed::Bf16Computed;
    std::uint64_t key() const { return key_; }
  };

  Values values_;
  std::optional<Bf16Input> full_;  // which a GPU fills much faster
  std::optional<Partial> partial_;
};

// A row of q or out is one head of one token.
struct Attention : Problem {
  AttentionShape size;
  Bf16Input q;
  Cache keys;
  Cache values;
  Bf16Output out;

  Attention(const std::string& description, AttentionShape shape, const Scene& scene);

  Fault verify() const override;

 private:
  std::vector<Approximately> attend(std::size_t row) const;
};

}  // namespace kernelcraft
