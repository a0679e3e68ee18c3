#include "ptx/lexer.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "ptx/text.hpp"

namespace sim::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_name_part(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; }

template <class T, class... Base>
bool read_whole(std::string_view digits, T& value, Base... base) {
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), value, base...);
  return result.ec == std::errc() && result.ptr == digits.data() + digits.size();
}

}  // namespace

u64 Literal::as(Type type) const {
  if (type.is_predicate()) return bits != 0 ? kAllLanes : 0;
  if (!type.is_real() || (kind == Kind::F32 && type == kF32)) return bits;
  if (kind == Kind::F64 && type == kF64) return bits;
  auto value = static_cast<double>(static_cast<i64>(bits));
  if (kind == Kind::F32) value = std::bit_cast<float>(static_cast<u32>(bits));
  if (kind == Kind::F64) value = std::bit_cast<double>(bits);
  return type == kF32 ? std::bit_cast<u32>(static_cast<float>(value)) : std::bit_cast<u64>(value);
}

Lexer::Lexer(std::string_view source) : source_(source) { next_ = scan(); }

bool Lexer::at(char punctuation) const {
  return at(Token::Kind::Punctuation) && next_.text[0] == punctuation;
}

Token Lexer::take() { return std::exchange(next_, scan()); }

bool Lexer::accept(char punctuation) {
  if (!at(punctuation)) return false;
  take();
  return true;
}

bool Lexer::accept_directive(std::string_view name) {
  if (!at(Token::Kind::Directive) || next_.text != name) return false;
  take();
  return true;
}

void Lexer::expect(char punctuation) {
  if (!accept(punctuation)) fail(std::string{'\'', punctuation, '\''});
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view description) {
  if (!at(kind)) fail(description);
  return take().text;
}

void Lexer::skip_past(char punctuation) {
  while (!at(punctuation) && !at(Token::Kind::End)) take();
  expect(punctuation);
}

void Lexer::fail(std::string_view expected) const {
  const auto line = 1 + std::ranges::count(source_.substr(0, at_), '\n');
  unsupported("PTX that cannot be read: its line ", line, " has '", next_.text.substr(0, 40),
              "' where ", expected, " should be");
}

void Lexer::skip_blanks() {
  const auto skip_to = [&](std::string_view end) {
    const auto found = source_.find(end, at_ + 2);
    at_ = found == std::string_view::npos ? source_.size() : found + end.size();
  };
  while (at_ < source_.size()) {
    if (static_cast<u8>(source_[at_]) <= ' ') {
      ++at_;
    } else if (source_.substr(at_).starts_with("//")) {
      skip_to("\n");
    } else if (source_.substr(at_).starts_with("/*")) {
      skip_to("*/");
    } else {
      return;
    }
  }
}

Token Lexer::scan() {
  skip_blanks();
  const std::size_t start = at_;
  if (start == source_.size()) return {Token::Kind::End, source_.substr(start)};
  const auto ahead = [&](std::size_t n) {
    return at_ + n < source_.size() ? source_[at_ + n] : ' ';
  };
  const auto from = [&](std::size_t first) { return source_.substr(first, at_ - first); };
  const char first = source_[at_++];

  if (first == '"') {
    while (at_ < source_.size() && source_[at_] != '"') at_ += source_[at_] == '\\' ? 2 : 1;
    at_ = std::min(at_, source_.size());
    const Token token{Token::Kind::String, from(start + 1)};
    at_ = std::min(at_ + 1, source_.size());
    return token;
  }
  if (is_digit(first)) {
    const auto at_exponent_sign = [&] {
      return (ahead(0) == '-' || ahead(0) == '+') && (source_[at_ - 1] | ' ') == 'e' &&
             std::ranges::count_if(from(start), is_letter) == 1;
    };
    while (is_name_part(ahead(0)) || ahead(0) == '.' || at_exponent_sign()) ++at_;
    return {Token::Kind::Number, from(start)};
  }
  if (first == '.') {
    while (is_name_part(ahead(0)) || (ahead(0) == ':' && ahead(1) == ':')) {
      at_ += ahead(0) == ':' ? 2 : 1;
    }
    return {Token::Kind::Directive, from(start + 1)};
  }
  if (is_name_part(first) || first == '%') {
    while (is_name_part(ahead(0))) ++at_;
    return {Token::Kind::Name, from(start)};
  }
  return {Token::Kind::Punctuation, from(start)};
}

Literal Lexer::number() {
  if (!at(Token::Kind::Number)) fail("a number");
  std::string_view digits = next_.text;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  const int prefix = digits.size() > 2 && digits[0] == '0' ? digits[1] | ' ' : 0;

  Literal result;
  bool valid = false;
  if (prefix == 'x' || prefix == 'f' || prefix == 'd' || prefix == 'b') {
    if (prefix == 'f') result.kind = Literal::Kind::F32;
    if (prefix == 'd') result.kind = Literal::Kind::F64;
    valid = read_whole(digits.substr(2), result.bits, prefix == 'b' ? 2 : 16);
  } else if (digits.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    valid = read_whole(digits, value);
    result = {Literal::Kind::F64, std::bit_cast<u64>(value)};
  } else {
    valid = read_whole(digits, result.bits, digits[0] == '0' ? 8 : 10);
  }
  if (!valid) fail("a number");
  take();
  return result;
}

Literal Lexer::signed_number() {
  if (accept('~')) return {Literal::Kind::Integer, ~number().bits};
  if (!accept('-')) return number();
  Literal result = number();
  if (result.kind == Literal::Kind::Integer) result.bits = -result.bits;
  if (result.kind == Literal::Kind::F32) result.bits ^= u64{1} << 31;
  if (result.kind == Literal::Kind::F64) result.bits ^= u64{1} << 63;
  return result;
}

Literal Lexer::product() {
  Literal result = signed_number();
  while (result.kind == Literal::Kind::Integer && accept('*')) result.bits *= signed_number().bits;
  return result;
}

Literal Lexer::literal() {
  Literal result = product();
  while (result.kind == Literal::Kind::Integer && (accept('+') || at('-'))) {
    result.bits += product().bits;
  }
  return result;
}

u32 Lexer::small_integer() {
  const Literal value = number();
  if (value.kind != Literal::Kind::Integer || value.bits >> 31 != 0) fail("a count below 2^31");
  return static_cast<u32>(value.bits);
}

}  // namespace sim::ptx
