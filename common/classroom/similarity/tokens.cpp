#include "classroom/similarity/tokens.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <unordered_set>

#include "base/text.hpp"

namespace kernelcraft {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_word(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || byte > 127;
}

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

// The length of what is to be passed over at the start of `text`, which may be nothing.
std::size_t skipped_length(std::string_view text) {
  if (std::isspace(static_cast<unsigned char>(text[0])) != 0 || text[0] == '\\') return 1;
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (!text.starts_with("//") && !text.starts_with('#')) return 0;
  const std::string_view line = text.substr(0, length_through(text, "\n", 0));
  if (text[0] == '#') return trim(line.substr(1)).starts_with("include") ? line.size() : 0;
  return trim(line.substr(2)).starts_with("nvcc:") ? 2 : line.size();
}

// A quote that its line does not close, as in prose, is a token by itself.
std::size_t quoted_length(std::string_view text) {
  for (std::size_t at = 1; at < text.size() && text[at] != '\n'; at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == text[0]) return at + 1;
  }
  return 1;
}

std::size_t token_length(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return quoted_length(text);
  if (text.starts_with("::")) return 2;
  if (const std::size_t open = text.substr(0, 19).find('(');
      text.starts_with("R\"") && open != std::string_view::npos)
    return length_through(text, ")" + std::string(text.substr(2, open - 2)) + '"', open);
  if (!is_in_word(text[0])) return 1;
  const auto goes_on = [&](char letter) {
    return is_in_word(letter) || (is_digit(text[0]) && (letter == '.' || letter == '\''));
  };
  return std::ranges::find_if_not(text, goes_on) - text.begin();
}

}  // namespace

std::vector<std::string_view> tokens_of(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const std::size_t skipped = skipped_length(text);
    if (skipped == 0) tokens.push_back(text.substr(0, token_length(text)));
    text.remove_prefix(skipped == 0 ? tokens.back().size() : skipped);
  }
  return tokens;
}

std::string without_comments(std::string_view text) {
  std::string kept;
  // Comments can only stand between tokens.
  const auto keep_gap = [&](std::string_view gap) {
    while (!gap.empty()) {
      const bool is_comment =
          gap.starts_with("/*") || (gap.starts_with("//") && contains(gap, "\n"));
      const std::size_t length = !is_comment     ? 1
                                 : gap[1] == '*' ? length_through(gap, "*/", 2)
                                                 : gap.find('\n');
      kept += is_comment ? std::string(std::ranges::count(gap.substr(0, length), '\n'), '\n') + ' '
                         : std::string(1, gap[0]);
      gap.remove_prefix(length);
    }
  };
  const std::string whole = std::string(text) + '\n';
  const char* end = whole.data();
  for (const std::string_view token : tokens_of(whole)) {
    keep_gap({end, static_cast<std::size_t>(token.data() - end)});
    kept += token;
    end = token.data() + token.size();
  }
  keep_gap({end, whole.data() + whole.size()});
  return kept;
}

bool is_chosen_name(std::string_view token) {
  static const std::unordered_set<std::string_view> kFixed{
      "asm",         "auto",   "blockDim", "blockIdx",
      "bool",        "break",  "case",     "char",
      "continue",    "dim3",   "do",       "double",
      "else",        "false",  "float",    "float2",
      "float4",      "for",    "gridDim",  "if",
      "int",         "int2",   "int4",     "long",
      "max",         "min",    "nullptr",  "reinterpret_cast",
      "return",      "short",  "size_t",   "sizeof",
      "static_cast", "struct", "switch",   "template",
      "threadIdx",   "true",   "uint2",    "uint4",
      "unsigned",    "void",   "volatile", "while"};
  constexpr std::array kPrefixes{"__", "atomic", "cuda"};
  return is_in_word(token[0]) && !is_digit(token[0]) && !kFixed.contains(token) &&
         std::ranges::none_of(kPrefixes, [&](const char* each) { return token.starts_with(each); });
}

bool is_decoration(std::string_view token) {
  static const std::unordered_set<std::string_view> kDecorations{
      "{",           "}", "::", "std", "const", "constexpr", "inline", "static", "__forceinline__",
      "__restrict__"};
  return kDecorations.contains(token);
}

}  // namespace kernelcraft
