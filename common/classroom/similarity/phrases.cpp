#include "classroom/similarity/phrases.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "classroom/similarity/tokens.hpp"

namespace kernelcraft {
namespace {

constexpr std::size_t kLength = 12;

// One for each place at which a phrase starts.
std::vector<std::uint64_t> hashes_in_order(std::string_view text) {
  std::vector<std::string_view> tokens = tokens_of(text);
  std::erase_if(tokens, is_decoration);

  struct Code {
    std::uint64_t spelling = 0;  // 0 for a name
    std::size_t since_last = 0;  // for a name that has occurred before
  };
  std::vector<Code> codes(tokens.size());
  std::unordered_map<std::string_view, std::size_t> last_place;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (is_chosen_name(tokens[at])) {
      std::size_t& last = last_place.try_emplace(tokens[at], at).first->second;
      codes[at].since_last = at - last;
      last = at;
    } else {
      codes[at].spelling = std::hash<std::string_view>()(tokens[at]);
    }
  }

  std::vector<std::uint64_t> hashes;
  for (std::size_t start = 0; start + kLength <= codes.size(); ++start) {
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < kLength; ++i) {
      const Code& code = codes[start + i];
      hash =
          hash * 0x9E3779B97F4A7C15 + code.spelling + (code.since_last <= i ? code.since_last : 0);
    }
    hashes.push_back(hash);
  }
  return hashes;
}

void make_set(std::vector<std::uint64_t>& hashes) {
  std::ranges::sort(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
}

}  // namespace

Phrases::Phrases(std::string_view text, const Phrases& given) {
  const std::vector<std::uint64_t> all = hashes_in_order(text);
  std::vector<char> is_covered(all.size() + kLength);
  for (std::size_t start = 0; start < all.size(); ++start) {
    if (given.has(all[start])) std::fill_n(&is_covered[start], kLength, 1);
  }
  for (std::size_t start = 0; start < all.size(); ++start) {
    const std::size_t covered = std::count(&is_covered[start], &is_covered[start + kLength], 1);
    if (2 * covered <= kLength) hashes_.push_back(all[start]);
  }
  make_set(hashes_);
}

void Phrases::add(const Phrases& more) {
  hashes_.insert(hashes_.end(), more.hashes_.begin(), more.hashes_.end());
  make_set(hashes_);
}

bool Phrases::has(std::uint64_t hash) const { return std::ranges::binary_search(hashes_, hash); }

std::size_t Phrases::shared_with(const Phrases& other) const {
  return std::ranges::count_if(hashes_, [&](std::uint64_t hash) { return other.has(hash); });
}

}  // namespace kernelcraft
