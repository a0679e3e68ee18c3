#pragma once

// CUDA C++ as tokens, with as much of its structure as the mutation operators need.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace kernelcraft {

// The tokens from `first` through `last`.
struct Span {
  std::size_t first = 0;
  std::size_t last = 0;
};

// Comments and preprocessor lines are no tokens. A string is one, and so is an option line, which
// only looks like a comment. It points into the source.
class Code {
 public:
  struct Function {
    std::string_view name;  // empty outside any function's body
    bool is_on_device = false;
  };

  explicit Code(std::string_view source);

  std::size_t size() const { return tokens_.size(); }

  // Empty beyond either end.
  std::string_view operator[](std::size_t i) const { return i < size() ? tokens_[i] : ""; }

  // The bracket that matches this one. size() if there is none.
  std::size_t partner(std::size_t i) const { return i < size() ? partners_[i] : size(); }

  const Function& function_at(std::size_t i) const { return functions_[i]; }

  // What commas separate, between two tokens.
  std::vector<Span> list_between(std::size_t open, std::size_t close) const;

  // The first of these tokens from `from` on, outside any brackets that open on the way. The search
  // also ends at a semicolon, and at a bracket that closes.
  std::size_t find(std::size_t from, std::initializer_list<std::string_view> wanted) const;

  bool has(Span span, std::string_view token) const;

  // As it is in the source, with all that lies between the tokens.
  std::string_view source_of(Span span) const;

  // On one line, and without comments.
  std::string spelling(Span span) const;

 private:
  void match_brackets();
  void find_functions();

  std::vector<std::string_view> tokens_;
  std::vector<std::size_t> partners_;
  std::vector<Function> functions_;
};

bool is_option_line(std::string_view token);
bool is_name(std::string_view token);
bool is_number(std::string_view token);
bool is_one_of(std::string_view token, std::initializer_list<std::string_view> list);

}  // namespace kernelcraft
