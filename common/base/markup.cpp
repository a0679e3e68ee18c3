#include "base/markup.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"

namespace kernelcraft {
namespace {

constexpr std::string_view kReplacement = "\uFFFD";

// Control characters, those that turn text round, and those that XML forbids.
std::vector<std::string> forbidden_characters() {
  constexpr std::pair<int, int> kRanges[] = {{0, 8},           {0xB, 0x1F},      {0x7F, 0x9F},
                                             {0x202A, 0x202E}, {0x2066, 0x2069}, {0xFFFE, 0xFFFF}};
  std::vector<std::string> characters;
  for (const auto& [first, last] : kRanges) {
    for (int code = first; code <= last; ++code) {
      characters.push_back(parse_json(fmt::format(R"("\u{:04x}")", code)));
    }
  }
  return characters;
}

bool is_plain(char letter) { return (letter >= ' ' && letter < 0x7F) || letter == '\n'; }

}  // namespace

std::string clean(std::string_view text) {
  if (std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string valid = parse_json(json_line(text));
  static const std::vector<std::string> kForbidden = forbidden_characters();
  for (const std::string& each : kForbidden)
    valid = replace_all(std::move(valid), each, kReplacement);
  return valid;
}

std::string markup(std::string_view text) {
  std::string escaped;
  for (const char letter : clean(text)) {
    switch (letter) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

}  // namespace kernelcraft
