#include "learner/selftest/code.hpp"

#include <algorithm>
#include <cctype>

namespace kernelcraft {
namespace {

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

// Through the first `end` that no backslash escapes.
std::size_t escaped_length(std::string_view text, char end) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != end) at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

std::size_t skipped_length(std::string_view text) {
  if (std::isspace(static_cast<unsigned char>(text[0])) != 0) return 1;
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (is_option_line(text)) return 0;
  return text.starts_with("//") || text[0] == '#' ? escaped_length(text, '\n') : 0;
}

std::size_t token_length(std::string_view text) {
  if (is_option_line(text)) return text.substr(0, text.find('\n')).size();
  if (text.starts_with("R\"")) {
    const std::size_t open = text.find('(');
    return length_through(text, std::string(")").append(text.substr(2, open - 2)) + '"', open);
  }
  if (text[0] == '"' || text[0] == '\'') return escaped_length(text, text[0]);
  for (const std::string_view sign : {"<<<", ">>>", "<<=", ">>=", "<<", ">>", "<=", ">=", "==",
                                      "!=", "&&", "||", "::", "->", "++", "--", "+=", "-="}) {
    if (text.starts_with(sign)) return sign.size();
  }
  const auto goes_on = [&](char letter) {
    return is_in_word(letter) || (is_number(text) && (letter == '.' || letter == '\''));
  };
  return std::max<std::size_t>(1, std::ranges::find_if_not(text, goes_on) - text.begin());
}

bool opens(std::string_view token) { return is_one_of(token, {"(", "[", "{"}); }
bool closes(std::string_view token) { return is_one_of(token, {")", "]", "}"}); }

}  // namespace

bool is_option_line(std::string_view token) { return token.starts_with("// nvcc:"); }

bool is_number(std::string_view token) {
  return !token.empty() && token[0] >= '0' && token[0] <= '9';
}

bool is_name(std::string_view token) {
  return !token.empty() && !is_number(token) && std::ranges::all_of(token, is_in_word);
}

bool is_one_of(std::string_view token, std::initializer_list<std::string_view> list) {
  return std::ranges::find(list, token) != list.end();
}

Code::Code(std::string_view source) {
  while (!source.empty()) {
    const std::size_t skipped = skipped_length(source);
    if (skipped == 0) tokens_.push_back(source.substr(0, token_length(source)));
    source.remove_prefix(skipped == 0 ? tokens_.back().size() : skipped);
  }
  match_brackets();
  find_functions();
}

void Code::match_brackets() {
  partners_.assign(size(), size());
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < size(); ++i) {
    if (opens(tokens_[i])) open.push_back(i);
    if (!closes(tokens_[i]) || open.empty()) continue;
    partners_[i] = open.back();
    partners_[open.back()] = i;
    open.pop_back();
  }
}

// A body is the brace that follows a name and its parentheses. Other braces, such as those of a
// namespace or a class, are entered.
void Code::find_functions() {
  functions_.resize(size());
  Function declared;
  for (std::size_t i = 0; i < size(); ++i) {
    const std::string_view token = tokens_[i];
    if (token == "__global__" || token == "__device__") declared.is_on_device = true;
    if (token == "(") {
      const std::string_view name = (*this)[i - 1];
      const bool is_attribute = name.starts_with("__") || is_one_of(name, {"alignas", "decltype"});
      if (declared.name.empty() && is_name(name) && !is_attribute) declared.name = name;
      i = partner(i);
    } else if (token == "{" && !declared.name.empty()) {
      for (const std::size_t end = partner(i); i < end; ++i) functions_[i] = declared;
    }
    if (is_one_of(token, {";", "{", "}"})) declared = {};
  }
}

std::size_t Code::find(std::size_t from, std::initializer_list<std::string_view> wanted) const {
  for (std::size_t i = from; i < size(); ++i) {
    if (is_one_of(tokens_[i], wanted) || tokens_[i] == ";" || closes(tokens_[i])) return i;
    if (opens(tokens_[i])) i = partner(i);
  }
  return size();
}

std::vector<Span> Code::list_between(std::size_t open, std::size_t close) const {
  std::vector<Span> items;
  for (std::size_t first = open + 1; first < close; first = items.back().last + 2) {
    items.push_back({first, std::min(find(first, {","}), close) - 1});
  }
  return items;
}

bool Code::has(Span span, std::string_view token) const {
  for (std::size_t i = span.first; i <= span.last; ++i) {
    if ((*this)[i] == token) return true;
  }
  return false;
}

std::string_view Code::source_of(Span span) const {
  return {tokens_.at(span.first).begin(), tokens_.at(span.last).end()};
}

std::string Code::spelling(Span span) const {
  std::string text;
  for (std::size_t i = span.first; i <= span.last && i < size(); ++i) {
    const bool is_apart = i > span.first && tokens_[i - 1].end() != tokens_[i].begin();
    if (is_apart && tokens_[i - 1] != "(") text += ' ';
    text += tokens_[i];
  }
  return text;
}

}  // namespace kernelcraft
