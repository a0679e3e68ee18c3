#include <algorithm>
#include <array>
#include <cstdlib>

#include "learner/selftest/operators.hpp"

namespace kernelcraft {
namespace {

using Found = std::optional<Change>;

// The expression around the token, as far as a sign that binds less tightly than a comparison.
Span comparison_around(const Code& code, std::size_t i) {
  std::size_t first = i;
  while (first > 0 && !is_one_of(code[first - 1], {"(", "[", "{", "}", ";", ",", "?", ":", "=",
                                                   "+=", "&&", "||", "return"})) {
    first = is_one_of(code[first - 1], {")", "]"}) ? std::min(code.partner(first - 1), first - 1)
                                                   : first - 1;
  }
  return {first, code.find(i, {",", "?", ":", "&&", "||"}) - 1};
}

// A "<" that opens template arguments is closed before its expression ends.
bool is_bound(const Code& code, std::size_t i) {
  if (code[i] != "<") return code[i] == "<=" || code[i] == ">=";
  return !code[code.find(i, {">", ">>", ">>>", "?", "&&", "||"})].starts_with('>');
}

Found move_bound(const Code& code, std::size_t i) {
  if (!is_bound(code, i)) return {};
  const std::string_view moved = code[i] == "<" ? "<=" : code[i].substr(0, 1);
  return Change{{i, i}, std::string(moved), comparison_around(code, i)};
}

// An `if` without an `else` that keeps threads inside a bound, or sends an empty problem away.
Found drop_guard(const Code& code, std::size_t i) {
  if (code[i] != "if" || code[i + 1] != "(") return {};
  const std::size_t close = code.partner(i + 1);
  const std::size_t end =
      code[close + 1] == "{" ? code.partner(close + 1) : code.find(close + 1, {});
  if (end >= code.size() || code[end + 1] == "else") return {};
  const bool leaves = is_one_of(code[close + 1], {"return", "continue"});
  for (std::size_t at = i + 2; at < close; ++at) {
    const bool asks_if_empty = leaves && code[at] == "==" && code[at + 1] == "0";
    if (!asks_if_empty && !is_bound(code, at)) continue;
    return Change{{i + 2, close - 1}, leaves ? "false" : "true", {i, close}};
  }
  return {};
}

// (n + size - 1) / size, or (n + 255) / 256.
Found round_down(const Code& code, std::size_t i) {
  if (code[i] != "+") return {};
  const std::size_t close = code.find(i + 1, {"+"});
  if (code[close] != ")" || code[close + 1] != "/") return {};
  const auto value = [&](std::size_t at) {
    return std::strtoll(std::string(code[at]).c_str(), nullptr, 10);
  };
  const bool rounds_up = close == i + 2 ? value(i + 1) > 0 && value(i + 1) + 1 == value(close + 2)
                                        : code[close - 2] == "-" && code[close - 1] == "1";
  if (!rounds_up) return {};
  return Change{{i - 1, close}, std::string(code[i - 1]) + ")", {code.partner(close), close}};
}

// Only variables that grow with the problem: a lane's number fits any type.
Found narrow_index(const Code& code, std::size_t i) {
  if (code[i + 2] != "=" || !is_name(code[i + 1])) return {};
  const Span type{code[i - 1] == "::" ? i - 2 : i, i};
  if (is_one_of(code[type.first - 1], {"constexpr", "unsigned", "long"})) return {};
  const Span value{i + 3, code.find(i + 3, {","})};
  const bool is_from_grid = code.has(value, "blockIdx");
  const Span site{i, i + 1};
  if (is_one_of(code[i], {"size_t", "int64_t", "uint64_t", "ptrdiff_t"})) {
    if (is_from_grid || code.has(value, "*")) return Change{type, "int", site};
  } else if (is_from_grid && is_one_of(code[i], {"int", "unsigned"})) {
    return Change{type, "short", site};
  }
  return {};
}

// A count of elements where one of bytes is due.
Found drop_sizeof(const Code& code, std::size_t i) {
  if (code[i] != "*" || code[i + 1] != "sizeof" || code[i + 2] != "(") return {};
  const std::size_t close = code.partner(i + 2);
  return Change{{i - 1, close}, std::string(code[i - 1]), {i - 1, close}};
}

Found swap_axis(const Code& code, std::size_t i) {
  const bool is_built_in = is_one_of(code[i], {"threadIdx", "blockIdx", "blockDim", "gridDim"});
  if (!is_built_in || code[i + 2] != "y") return {};
  return Change{{i + 2, i + 2}, "x", {i, i + 2}};
}

// The last resort, which even code without a kernel has room for.
Found flip_test(const Code& code, std::size_t i) {
  if (code[i] != "==" && code[i] != "!=") return {};
  // Any one thread does as well as thread 0, and so, often, do all the others together.
  if (code[i + 1] == "0" && code.function_at(i).is_on_device) return {};
  return Change{{i, i}, code[i] == "==" ? "!=" : "==", comparison_around(code, i)};
}

Found drop_option(const Code& code, std::size_t i) {
  if (!is_option_line(code[i])) return {};
  return Change{{i, i}, "", {i, i}};
}

constexpr std::array<Operator, 8> kIndexingOperators{{{"drop-option", 4, drop_option},
                                                      {"move-bound", 4, move_bound},
                                                      {"drop-guard", 4, drop_guard},
                                                      {"round-down", 4, round_down},
                                                      {"narrow-index", 4, narrow_index},
                                                      {"drop-sizeof", 4, drop_sizeof},
                                                      {"swap-axis", 1, swap_axis},
                                                      {"flip-test", 1, flip_test}}};

}  // namespace

std::span<const Operator> indexing_operators() { return kIndexingOperators; }

}  // namespace kernelcraft
