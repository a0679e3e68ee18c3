#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft::returns {

// Without case and accents, and parted at spaces and punctuation.
std::vector<std::string> words_of(std::string_view name);

// The same in one word: "Núñez, José" becomes "nunezjose".
std::string folded(std::string_view name);

// Finds people by the many ways in which a name gets written.
class NameIndex {
 public:
  // A name also answers with its last words moved to the front, as in "Lovelace, Ada".
  void add_name(std::string_view name, std::size_t person);
  void add_label(std::string_view label, std::size_t person);

  // Those who match in the most exact way in which anybody does.
  std::set<std::size_t> find(std::string_view name) const;

  // The same, or else those who have these names among others, such as a middle name.
  std::set<std::size_t> find_loosely(std::string_view name) const;

 private:
  using People = std::map<std::string, std::set<std::size_t>, std::less<>>;
  People exact_;
  People folded_;
  People turned_;
  People shortened_;  // without one of the words
  std::multimap<std::size_t, std::set<std::string>> words_;
};

}  // namespace kernelcraft::returns
