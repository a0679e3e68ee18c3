#pragma once

#include <string_view>

#include "ptx/syntax.hpp"

namespace sim::ptx {

struct Token {
  enum class Kind : u8 { End, Name, Directive, Number, String, Punctuation };

  Kind kind = Kind::End;
  std::string_view text;  ///< Without a directive's dot or a string's quotes.
};

/// Splits PTX into tokens, one ahead. `ld.global.f32` is a name and two directives.
class Lexer {
 public:
  explicit Lexer(std::string_view source);

  const Token& peek() const { return next_; }
  bool at(Token::Kind kind) const { return next_.kind == kind; }
  bool at(char punctuation) const;
  Token take();
  bool accept(char punctuation);
  bool accept_directive(std::string_view name);
  void expect(char punctuation);
  std::string_view expect(Token::Kind kind, std::string_view description);
  void skip_past(char punctuation);

  /// A number, or simple integer arithmetic on numbers.
  Literal literal();
  u32 small_integer();

  [[noreturn]] void fail(std::string_view expected) const;

 private:
  void skip_blanks();
  Token scan();
  Literal number();
  Literal signed_number();
  Literal product();

  std::string_view source_;
  std::size_t at_ = 0;
  Token next_;
};

}  // namespace sim::ptx
