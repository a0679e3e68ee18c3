#pragma once

// A phrase is a run of twelve tokens, with each name replaced by where it last occurred in the run.
// So renaming, comments and layout change no phrase, and moving a function changes few.

#include <cstdint>
#include <string_view>
#include <vector>

namespace kernelcraft {

class Phrases {
 public:
  Phrases() = default;

  // Without those that consist for more than half of tokens which some phrase of `given` covers.
  explicit Phrases(std::string_view text, const Phrases& given = {});

  void add(const Phrases& more);

  std::size_t size() const { return hashes_.size(); }
  bool has(std::uint64_t hash) const;
  std::size_t shared_with(const Phrases& other) const;
  const std::vector<std::uint64_t>& hashes() const { return hashes_; }

 private:
  std::vector<std::uint64_t> hashes_;  // sorted, and each once
};

}  // namespace kernelcraft
