#include "sim/debugger/expression.hpp"

#include "sim/debugger/refusal.hpp"

namespace sim::debug {
namespace {

constexpr u64 kMostRepeatedElements = u64{1} << 32;

struct Evaluator {
  const Memory& memory;
  const std::function<Value(const std::string&)>& look_up;

  Value value(const Expression& expression) const {
    switch (expression.kind) {
      case Expression::Kind::Literal:
        return expression.value;
      case Expression::Kind::Name:
        return look_up(expression.word);
      case Expression::Kind::Member:
        return member(value(expression.operands[0]), expression.word);
      case Expression::Kind::Unary:
        return unary(expression.word, expression.operands[0]);
      case Expression::Kind::Binary:
        return binary(expression.word, expression.operands[0], expression.operands[1]);
      case Expression::Kind::Cast:
        return converted(operand(expression.operands[0]), *expression.value.type);
      case Expression::Kind::Choice:
        break;
    }
    Value condition = operand(expression.operands[0]);
    if (quality_of(condition) != Quality::Defined) return condition;
    return value(expression.operands[is_true(condition) ? 1 : 2]);
  }

  Value operand(const Expression& expression) const {
    const Value result = value(expression);
    if (result.absence && expression.kind == Expression::Kind::Name)
      reject("\"", expression.word, "\" is ", result.absence, ".");
    return operand_from(result, memory);
  }

  // As in gdb, a dot does for an arrow.
  Value member(Value whole, const std::string& name) const {
    if (whole.type->kind == DataType::Kind::Pointer)
      whole = pointee_of(operand_from(whole, memory));
    if (const auto found = find_member(whole, name, memory)) return *found;
    reject("The type ", spelling_of(*whole.type), " has no member \"", name, "\".");
  }

  Value unary(const std::string& operation, const Expression& inner) const {
    if (operation == "sizeof") return integer_value(*find_type("size_t"), value(inner).type->bytes);
    if (operation == "*") return pointee_of(operand(inner));
    if (operation != "&") return apply_unary(operation, operand(inner));
    const Value object = value(inner);
    if (!object.address) reject("That is not in memory, so it has no address.");
    return integer_value(pointer_to(*object.type), *object.address);
  }

  Value binary(const std::string& operation, const Expression& left,
               const Expression& right) const {
    if (operation == "[") return indexed(left, operand(right));
    if (operation == "@") return repeated(value(left), operand(right));
    if (operation != "&&" && operation != "||") {
      const Value first = operand(left);
      return apply_binary(operation, first, operand(right));
    }
    const Value first = converted(operand(left), *find_type("bool"));
    const bool decides =
        quality_of(first) != Quality::Defined || is_true(first) == (operation == "||");
    return decides ? first : converted(operand(right), *first.type);
  }

  Value indexed(const Expression& array, const Value& index) const {
    if (!index.type->is_integral()) reject("An index must be an integer.");
    const Value whole = value(array);
    if (whole.type->kind == DataType::Kind::Array && !whole.address)
      return element_of(whole, bits_of(index));
    if (whole.type->kind == DataType::Kind::Struct)
      reject("The debugger cannot call operator[]. Print the ", whole.type->name,
             " to see its members.");
    return pointee_of(apply_binary("+", operand(array), index));
  }

  static Value repeated(const Value& first, const Value& count) {
    if (!first.address || first.type->kind == DataType::Kind::Opaque)
      reject("Before the @ must stand an element in memory, as in data[0]@8.");
    if (!count.type->is_integral() || quality_of(count) != Quality::Defined ||
        bits_of(count) - 1 >= kMostRepeatedElements) {
      reject("After the @ must stand a count from 1 to ", kMostRepeatedElements, ".");
    }
    return {&array_of(*first.type, bits_of(count)), first.address};
  }
};

}  // namespace

Value evaluate(const Expression& expression, const Memory& memory,
               const std::function<Value(const std::string&)>& look_up) {
  return Evaluator{memory, look_up}.value(expression);
}

}  // namespace sim::debug
