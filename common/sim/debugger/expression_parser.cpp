#include <algorithm>
#include <charconv>

#include "sim/debugger/expression.hpp"
#include "sim/debugger/refusal.hpp"

namespace sim::debug {
namespace {

// This also bounds how deeply an expression can be nested.
constexpr std::size_t kMostTokens = 200;

// From the loosest to the tightest.
constexpr std::array<std::string_view, 11> kBinaryOperators{
    " || ",        " && ",    " | ", " ^ ",   " & ",    " == != ",
    " < <= > >= ", " << >> ", " @ ", " + - ", " * / % "};

bool is_among(std::string_view token, std::string_view choices) {
  return !token.empty() && choices.find(text(" ", token, " ")) != std::string_view::npos;
}

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<u8>(letter)) != 0 || letter == '_' || letter == '$';
}

bool is_number_token(std::string_view token) {
  if (token.starts_with('.')) token.remove_prefix(1);
  return !token.empty() && std::isdigit(static_cast<u8>(token[0])) != 0;
}

bool is_name_token(std::string_view token) {
  return !token.empty() && is_word_letter(token[0]) && !is_number_token(token);
}

std::size_t token_length(std::string_view rest) {
  if (rest.size() >= 3 && rest[0] == '\'' && rest[2] == '\'') return 3;
  const bool is_number = is_number_token(rest);
  if (!is_number && !is_word_letter(rest[0])) {
    const std::string_view two = rest.substr(0, 2);
    if (two.size() == 2 && is_among(two, " || && == != <= >= << >> -> ++ -- ")) return 2;
    // All bytes of a letter that is not ASCII.
    return std::ranges::find_if(rest.substr(1), [](u8 byte) { return byte >> 6 != 2; }) -
           rest.begin();
  }
  std::size_t length = 1;
  while (length < rest.size()) {
    const char next = rest[length];
    const bool signs_exponent =
        (next == '+' || next == '-') && (rest[length - 1] | ' ') == 'e' && !rest.starts_with("0x");
    if (!is_number && rest.substr(length).starts_with("::")) {
      length += 2;
    } else if (is_word_letter(next) ||
               (is_number && (next == '.' || next == '\'' || signs_exponent))) {
      ++length;
    } else {
      break;
    }
  }
  return length;
}

Value number_literal(std::string_view token) {
  std::string digits(token);
  std::erase(digits, '\'');
  for (char& letter : digits) letter = static_cast<char>(std::tolower(static_cast<u8>(letter)));
  const char* const end = digits.data() + digits.size();
  const int base = digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : 10;
  if (base == 10 && digits.find_first_of(".e") != std::string::npos) {
    double number = 0;
    const auto [rest, error] = std::from_chars(digits.data(), end, number);
    if (error == std::errc() && (rest == end || std::string_view(rest) == "f"))
      return real_value(*find_type(rest == end ? "double" : "float"), number);
  }
  u64 number = 0;
  const auto [suffix, error] = std::from_chars(digits.data() + (base == 10 ? 0 : 2), end, number,
                                               base == 10 && digits[0] == '0' ? 8 : base);
  if (error != std::errc() || (suffix != end && !is_among(suffix, " u l ul lu ll ull llu ")))
    reject("\"", token, "\" is not a number that fits in 64 bits.");
  const bool is_unsigned = std::string_view(suffix).find('u') != std::string_view::npos;
  const bool is_long = std::string_view(suffix).find('l') != std::string_view::npos;
  const char* type = is_unsigned || number >> 63 != 0 ? "unsigned long" : "long";
  if (!is_long && number >> 32 == 0 && (is_unsigned || base != 10)) type = "unsigned";
  if (!is_long && number >> 31 == 0 && !is_unsigned) type = "int";
  return integer_value(*find_type(type), number);
}

class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view source) {
    while (source.find_first_not_of(" \t") != std::string_view::npos) {
      source.remove_prefix(source.find_first_not_of(" \t"));
      source.remove_prefix(tokens_.emplace_back(source.substr(0, token_length(source))).size());
    }
    if (tokens_.size() > kMostTokens)
      reject("An expression may have at most ", kMostTokens, " names, numbers and operators.");
  }

  Expression whole() {
    Expression result = choice();
    if (!peek().empty()) fail("an operator");
    return result;
  }

 private:
  using enum Expression::Kind;

  std::string_view peek() const { return next_ < tokens_.size() ? tokens_[next_] : ""; }
  std::string take() { return std::string(tokens_[next_++]); }
  bool accept(std::string_view token) { return peek() == token && ++next_ > 0; }
  void expect(std::string_view token) {
    if (!accept(token)) fail(text("\"", token, "\""));
  }

  [[noreturn]] void fail(std::string_view expected) const {
    if (is_among(peek(), " = ++ -- "))
      reject("The debugger does not change values. To compare two, write ==.");
    if (peek().empty()) reject("The expression ends where ", expected, " should be.");
    reject("The expression has \"", peek(), "\" where ", expected, " should be.");
  }

  Expression choice() {
    Expression condition = binary(0);
    if (!accept("?")) return condition;
    Expression if_true = choice();
    expect(":");
    return {Choice, "", {std::move(condition), std::move(if_true), choice()}};
  }

  Expression binary(std::size_t level) {
    if (level == kBinaryOperators.size()) return unary();
    Expression left = binary(level + 1);
    while (is_among(peek(), kBinaryOperators[level]))
      left = Expression{Binary, take(), {std::move(left), binary(level + 1)}};
    return left;
  }

  /// Takes a type in parentheses, if one comes next.
  const DataType* type_in_parentheses() {
    const std::size_t start = next_;
    std::string name;
    if (!accept("(")) return nullptr;
    while (is_name_token(peek())) {
      const std::string word = take();
      if (!is_among(word, " const volatile struct ")) name += name.empty() ? word : " " + word;
    }
    const DataType* type = find_type(name);
    const bool is_pointer = peek() == "*";
    while (accept("*")) type = type ? &pointer_to(*type) : nullptr;
    if (accept(")") && (type || (is_pointer && !name.empty()))) {
      if (!type) reject("There is no type \"", name, "\" in the kernels.");
      return type;
    }
    next_ = start;
    return nullptr;
  }

  Expression unary() {
    if (accept("sizeof")) {
      if (const DataType* type = type_in_parentheses())
        return {Literal, "", {}, integer_value(*find_type("size_t"), type->bytes)};
      return {Unary, "sizeof", {unary()}};
    }
    if (is_among(peek(), " - + ! ~ * & ")) return {Unary, take(), {unary()}};
    if (const DataType* type = type_in_parentheses()) return {Cast, "", {unary()}, {type}};
    return postfix(primary());
  }

  Expression postfix(Expression result) {
    for (;;) {
      if (accept("[")) {
        result = Expression{Binary, "[", {std::move(result), choice()}};
        expect("]");
      } else if (accept(".") || accept("->")) {
        if (!is_name_token(peek())) fail("the name of a member");
        result = Expression{Member, take(), {std::move(result)}};
      } else if (peek() == "(") {
        reject("The debugger cannot call functions. A cast is written as in (float)i.");
      } else {
        return result;
      }
    }
  }

  Expression primary() {
    const auto constant = [](const char* type, u64 bits) {
      return Expression{Literal, "", {}, integer_value(*find_type(type), bits)};
    };
    if (accept("(")) {
      Expression inner = choice();
      expect(")");
      return inner;
    }
    if (is_among(peek(), " true false ")) return constant("bool", take() == "true");
    if (accept("nullptr") || accept("NULL")) return constant("long", 0);
    if (peek().size() == 3 && peek()[0] == '\'') return constant("char", take()[1]);
    if (is_number_token(peek())) return {Literal, "", {}, number_literal(take())};
    if (!is_name_token(peek())) fail("a variable or a number");
    return {Name, take()};
  }

  std::vector<std::string_view> tokens_;
  std::size_t next_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view source) { return ExpressionParser(source).whole(); }

}  // namespace sim::debug
