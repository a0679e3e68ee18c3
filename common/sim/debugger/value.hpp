// The values of expressions, and what C does with them.
#pragma once

#include "sim/debugger/data_type.hpp"
#include "sim/debugger/target.hpp"

namespace sim::debug {

struct Value {
  const DataType* type = nullptr;
  std::optional<u64> address = {};  ///< If it is in memory.
  Contents contents = {};           ///< Empty until it has been read from there.
  const char* absence = nullptr;    ///< Why a variable has no value, such as "not set yet".
};

Value integer_value(const DataType& type, u64 bits);
Value real_value(const DataType& type, double number);

/// Reads it from memory, unless that has been done.
Value loaded(Value value, const Memory& memory);

// For numbers and pointers that have been loaded.
Quality quality_of(const Value& value);
u64 bits_of(const Value& value);  ///< With the sign extended.
double real_of(const Value& value);
bool is_true(const Value& value);

/// What a reference stands for, or else the value itself.
Value referent(const Value& value, const Memory& memory);
/// A number or a pointer, for an operator to use. This and the following throw Refusal.
Value operand_from(const Value& value, const Memory& memory);
Value element_of(const Value& array, u64 index);
Value member_of(const Value& whole, const DataType::Member& member, const Memory& memory);
std::optional<Value> find_member(const Value& whole, std::string_view name, const Memory& memory);

// These take what operand_from() gives.
Value pointee_of(const Value& pointer);
Value converted(const Value& value, const DataType& type);
Value apply_unary(std::string_view operation, const Value& operand);
Value apply_binary(std::string_view operation, const Value& left, const Value& right);

}  // namespace sim::debug
