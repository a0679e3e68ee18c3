#include "sim/debugger/value.hpp"

#include <algorithm>
#include <cmath>

#include "sim/debugger/refusal.hpp"
#include "sim/program/float_formats.hpp"

namespace sim::debug {
namespace {

using enum DataType::Kind;

u64 sign_extended(u64 bits, u64 width) {
  return static_cast<u64>(static_cast<i64>(bits << (64 - width)) >> (64 - width));
}

Value part_of(const Value& whole, const DataType& type, u64 offset) {
  Value part{.type = &type, .absence = whole.absence};
  if (whole.address) part.address = *whole.address + offset;
  const auto& [bytes, quality] = whole.contents;
  if (offset <= bytes.size() && type.bytes <= bytes.size() - offset) {
    part.contents.bytes.assign(bytes.data() + offset, bytes.data() + offset + type.bytes);
    part.contents.quality.assign(quality.data() + offset, quality.data() + offset + type.bytes);
  } else if (!whole.address && !whole.absence) {
    reject("That lies outside the value.");
  }
  return part;
}

/// A result is no better than what it was made from.
Value derived_from(Value result, const Value& one, const Value& other) {
  std::ranges::fill(result.contents.quality, std::max(quality_of(one), quality_of(other)));
  return result;
}

const DataType& promoted(const DataType& type) {
  if (type.kind == Real) return *find_type(type.bytes == sizeof(double) ? "double" : "float");
  if (type.bytes < sizeof(int)) return *find_type("int");
  if (type.bytes == sizeof(int)) return *find_type(type.is_signed ? "int" : "unsigned");
  return *find_type(type.is_signed ? "long" : "unsigned long");
}

/// C's usual arithmetic conversions.
const DataType& common_type(const DataType& left, const DataType& right) {
  const auto rank = [](const DataType& type) {
    return std::tuple(type.kind == Real, type.bytes, !type.is_signed);
  };
  return rank(promoted(left)) < rank(promoted(right)) ? promoted(right) : promoted(left);
}

template <class Number>
std::optional<Value> compare(std::string_view operation, Number left, Number right) {
  for (const auto& [name, holds] : {std::pair<std::string_view, bool>{"==", left == right},
                                    {"!=", left != right},
                                    {"<", left < right},
                                    {"<=", left <= right},
                                    {">", left > right},
                                    {">=", left >= right}}) {
    if (name == operation) return integer_value(*find_type("bool"), holds);
  }
  return std::nullopt;
}

i128 whole_number(const Value& value) {
  return value.type->is_signed ? i128{static_cast<i64>(bits_of(value))} : i128{bits_of(value)};
}

Value real_arithmetic(std::string_view operation, const DataType& type, double left, double right) {
  if (const auto result = compare(operation, left, right)) return *result;
  if (operation == "+") return real_value(type, left + right);
  if (operation == "-") return real_value(type, left - right);
  if (operation == "*") return real_value(type, left * right);
  if (operation == "/") return real_value(type, left / right);
  reject("The operator ", operation, " needs integers.");
}

Value integer_arithmetic(std::string_view operation, const DataType& type, i128 left, i128 right) {
  if (const auto result = compare(operation, left, right)) return *result;
  if ((operation == "/" || operation == "%") && right == 0) reject("That is a division by zero.");
  const bool shifts = operation == "<<" || operation == ">>";
  if (shifts && (right < 0 || right >= 8 * type.bytes))
    reject("A shift of ", spelling_of(type), " must be by 0 to ", 8 * type.bytes - 1, " bits.");
  const auto a = static_cast<u64>(left), b = static_cast<u64>(right);
  const auto result = [&](auto bits) { return integer_value(type, static_cast<u64>(bits)); };
  switch (operation[0]) {
    case '+':
      return result(a + b);
    case '-':
      return result(a - b);
    case '*':
      return result(a * b);
    case '/':
      return result(left / right);
    case '%':
      return result(left % right);
    case '&':
      return result(a & b);
    case '|':
      return result(a | b);
    case '^':
      return result(a ^ b);
    default:
      return operation == "<<" ? result(a << b) : result(left >> b);
  }
}

Value pointer_arithmetic(std::string_view operation, const Value& left, const Value& right) {
  if (operation == "+" && left.type->is_integral()) return pointer_arithmetic("+", right, left);
  const u64 a = bits_of(left), b = bits_of(right);
  if (left.type->kind != Real && right.type->kind != Real) {
    if (const auto result = compare(operation, a, b)) return *result;
  }
  if (left.type->kind == Pointer) {
    const u64 step = std::max<u64>(left.type->element->bytes, 1);
    if (right.type->kind == Pointer && operation == "-")
      return integer_value(*find_type("long"), static_cast<i64>(a - b) / static_cast<i64>(step));
    if (right.type->is_integral() && (operation == "+" || operation == "-"))
      return integer_value(*left.type, operation == "+" ? a + b * step : a - b * step);
  }
  reject("The operator ", operation, " cannot take ", spelling_of(*left.type), " and ",
         spelling_of(*right.type), ".");
}

Value arithmetic(std::string_view operation, const Value& left, const Value& right) {
  if (!left.type->is_number() || !right.type->is_number())
    return pointer_arithmetic(operation, left, right);
  const DataType& type = common_type(*left.type, *right.type);
  const Value a = converted(left, type), b = converted(right, type);
  if (type.kind == Real) return real_arithmetic(operation, type, real_of(a), real_of(b));
  if (operation == "<<" || operation == ">>")
    return integer_arithmetic(operation, promoted(*left.type), whole_number(left),
                              whole_number(right));
  return integer_arithmetic(operation, type, whole_number(a), whole_number(b));
}

}  // namespace

Value integer_value(const DataType& type, u64 bits) {
  Value value{.type = &type};
  value.contents = {std::vector<u8>(type.bytes), std::vector(type.bytes, Quality::Defined)};
  std::memcpy(value.contents.bytes.data(), &bits, std::min(type.bytes, sizeof bits));
  return value;
}

Value real_value(const DataType& type, double number) {
  return integer_value(type, encode_float(number, type.format));
}

Value loaded(Value value, const Memory& memory) {
  if (value.contents.bytes.empty() && value.address)
    value.contents = memory.read(*value.address, value.type->bytes);
  return value;
}

Quality quality_of(const Value& value) {
  return value.contents.quality.empty() ? Quality::Defined
                                        : std::ranges::max(value.contents.quality);
}

u64 bits_of(const Value& value) {
  u64 bits = 0;
  const u64 bytes = std::min(value.contents.bytes.size(), sizeof bits);
  std::memcpy(&bits, value.contents.bytes.data(), bytes);
  return value.type->is_integral() && value.type->is_signed ? sign_extended(bits, 8 * bytes) : bits;
}

double real_of(const Value& value) {
  if (value.type->kind == Real) return decode_float(bits_of(value), value.type->format);
  return static_cast<double>(whole_number(value));
}

bool is_true(const Value& value) { return real_of(value) != 0; }

Value referent(const Value& value, const Memory& memory) {
  if (value.type->kind != Reference) return value;
  if (value.absence) return {.type = value.type->element, .absence = value.absence};
  return {value.type->element, bits_of(loaded(value, memory))};
}

Value operand_from(const Value& value, const Memory& memory) {
  if (value.absence) reject("That needs a variable which is ", value.absence, ".");
  if (value.type->kind == Array && value.address)
    return integer_value(pointer_to(*value.type->element), *value.address);
  if (!value.type->is_number() && value.type->kind != Pointer)
    reject("That needs a number or a pointer, not ", spelling_of(*value.type), ".");
  Value operand = loaded(value, memory);
  if (quality_of(operand) == Quality::OutOfBounds)
    reject("That reads at ", Hex{value.address.value_or(0)}, ", which is out of bounds.");
  return operand;
}

Value element_of(const Value& array, u64 index) {
  return part_of(array, *array.type->element, index * array.type->element->bytes);
}

Value member_of(const Value& whole, const DataType::Member& member, const Memory& memory) {
  const Value part = part_of(whole, *member.type, member.offset);
  if (member.bits == 0 || part.absence) return referent(part, memory);
  Value word = loaded(part, memory);
  const u64 bits = bits_of(word) >> member.first_bit & low_bits(member.bits);
  Value field =
      integer_value(*member.type, member.type->is_signed ? sign_extended(bits, member.bits) : bits);
  std::ranges::fill(field.contents.quality, word.contents.quality.at(member.first_bit / 8));
  return field;
}

std::optional<Value> find_member(const Value& whole, std::string_view name, const Memory& memory) {
  for (const DataType::Member& member : whole.type->members) {
    if (member.name == name) return member_of(whole, member, memory);
  }
  for (const DataType::Member& member : whole.type->members) {
    if (!member.name.empty()) continue;
    if (auto found = find_member(member_of(whole, member, memory), name, memory)) return found;
  }
  return std::nullopt;
}

Value pointee_of(const Value& pointer) {
  if (pointer.type->kind != Pointer)
    reject("That needs a pointer or an array, not ", spelling_of(*pointer.type), ".");
  if (pointer.type->element->kind == Opaque)
    reject("Cast the ", spelling_of(*pointer.type), " to another pointer first, as in *(int*)p.");
  if (quality_of(pointer) != Quality::Defined) reject("The address is undefined.");
  return {pointer.type->element, bits_of(pointer)};
}

Value converted(const Value& value, const DataType& type) {
  if (!type.is_number() && type.kind != Pointer)
    reject("Nothing converts to ", spelling_of(type), ".");
  if (type.kind == Real) return derived_from(real_value(type, real_of(value)), value, value);
  u64 bits = type.kind == Bool ? is_true(value) : bits_of(value);
  if (value.type->kind == Real && type.kind != Bool) {
    // As on a GPU, what does not fit becomes the nearest number that does.
    const double number =
        std::isnan(real_of(value)) ? 0 : std::clamp(real_of(value), -0x1p64, 0x1p64);
    const i128 most = low_bits(8 * type.bytes - type.is_signed);
    bits = static_cast<u64>(
        std::clamp(static_cast<i128>(number), type.is_signed ? -most - 1 : 0, most));
  }
  return derived_from(integer_value(type, bits), value, value);
}

Value apply_unary(std::string_view operation, const Value& operand) {
  const DataType& integer = *find_type("int");
  if (operation == "!") return apply_binary("==", operand, integer_value(integer, 0));
  if (operation == "~" && operand.type->kind == Real) reject("The operator ~ needs an integer.");
  if (!operand.type->is_number()) reject("The operator ", operation, " needs a number.");
  return apply_binary(operation == "~" ? "^" : "*", operand,
                      integer_value(integer, operation == "+" ? 1 : -1));
}

Value apply_binary(std::string_view operation, const Value& left, const Value& right) {
  return derived_from(arithmetic(operation, left, right), left, right);
}

}  // namespace sim::debug
