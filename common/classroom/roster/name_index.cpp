#include "classroom/roster/name_index.hpp"

#include <unicode/ustring.h>
#include <unicode/utrans.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"

namespace kernelcraft::returns {
namespace {

// In ICU's language. Only the accents of Latin, Greek and Cyrillic go: other scripts' marks make
// other letters. A lower-case sigma has two forms.
constexpr const char16_t* kFolding =
    uR"(::NFKD; [\u0300-\u036F] > ; ::NFC; ::Latin-ASCII; ::Lower; ς > σ; [^[:L:][:M:][:N:]] > ' ';)";

std::string transliterated(std::string_view text) {
  constexpr int kRoom = 4096;  // for a name, however much its characters expand
  constexpr std::size_t kLongestName = 200;
  UErrorCode status = U_ZERO_ERROR;
  static const UTransliterator* const kFolder =
      utrans_openU(u"folding", -1, UTRANS_FORWARD, kFolding, -1, nullptr, &status);
  text = text.substr(0, kLongestName);
  std::u16string wide(kRoom, 0);
  int length = 0;
  u_strFromUTF8WithSub(wide.data(), kRoom, &length, std::string(text).c_str(),
                       static_cast<int>(text.size()), u' ', nullptr, &status);
  int limit = length;
  utrans_transUChars(kFolder, wide.data(), &length, kRoom, 0, &limit, &status);
  std::string narrow(3 * static_cast<std::size_t>(length) + 1, '\0');
  u_strToUTF8(narrow.data(), static_cast<int>(narrow.size()), &length, wide.data(), length,
              &status);
  if (U_FAILURE(status)) throw CourseError(std::string("ICU failed: ") + u_errorName(status));
  return narrow.substr(0, length);
}

// A spreadsheet drops the zeros in front of an id.
std::string without_leading_zeros(std::string key) {
  if (key.find_first_not_of("0123456789") == std::string::npos && !key.empty())
    key.erase(0, std::min(key.find_first_not_of('0'), key.size() - 1));
  return key;
}

}  // namespace

std::vector<std::string> words_of(std::string_view name) {
  std::istringstream words(transliterated(name));
  return {std::istream_iterator<std::string>(words), {}};
}

std::string folded(std::string_view name) { return join(words_of(name), ""); }

void NameIndex::add_label(std::string_view label, std::size_t person) {
  exact_[std::string(label)].insert(person);
  folded_[without_leading_zeros(folded(label))].insert(person);
}

void NameIndex::add_name(std::string_view name, std::size_t person) {
  constexpr std::size_t kMostTurns = 8;
  add_label(name, person);
  std::vector<std::string> words = words_of(name);
  words_.emplace(person, std::set(words.begin(), words.end()));
  for (std::size_t turn = 1; turn < std::min(words.size(), kMostTurns); ++turn) {
    std::ranges::rotate(words, words.begin() + 1);
    turned_[join(words, "")].insert(person);
  }
  // Canvas runs the words together, and may lack the middle name that a registrar has.
  for (std::size_t left_out = 0; words.size() > 2 && left_out < std::min(words.size(), kMostTurns);
       ++left_out) {
    std::vector<std::string> rest = words;
    rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(left_out));
    for (std::size_t turn = 0; turn < std::min(rest.size(), kMostTurns); ++turn) {
      std::ranges::rotate(rest, rest.begin() + 1);
      shortened_[join(rest, "")].insert(person);
    }
  }
}

std::set<std::size_t> NameIndex::find(std::string_view name) const {
  if (name.empty()) return {};
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  const std::string key = without_leading_zeros(folded(name));
  if (key.empty()) return {};
  for (const People* people : {&folded_, &turned_}) {
    if (const auto found = people->find(key); found != people->end()) return found->second;
  }
  return {};
}

std::set<std::size_t> NameIndex::find_loosely(std::string_view name) const {
  std::set<std::size_t> found = find(name);
  const std::vector<std::string> words = words_of(name);
  const std::set wanted(words.begin(), words.end());
  if (!found.empty()) return found;
  if (const auto shorter = shortened_.find(join(words, "")); shorter != shortened_.end())
    found = shorter->second;
  if (wanted.size() < 2) return found;
  for (const auto& [person, own] : words_) {
    if (std::ranges::includes(own, wanted)) found.insert(person);
  }
  return found;
}

}  // namespace kernelcraft::returns
