// The expressions of C that change nothing, and gdb's `first@count` for an array.
#pragma once

#include <functional>

#include "sim/debugger/value.hpp"

namespace sim::debug {

struct Expression {
  enum class Kind : u8 { Literal, Name, Member, Unary, Binary, Cast, Choice };

  Kind kind;
  std::string word = {};  ///< The name, the member or the operator. "[" is an index.
  std::vector<Expression> operands = {};
  Value value = {};  ///< Of a literal. A cast has only its type.
};

/// Both throw Refusal.
Expression parse_expression(std::string_view source);
Value evaluate(const Expression& expression, const Memory& memory,
               const std::function<Value(const std::string& name)>& look_up);

}  // namespace sim::debug
